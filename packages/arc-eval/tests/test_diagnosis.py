"""Planted causes are found, and the catalogue says truly which can be."""

import re
from collections import Counter
from pathlib import Path

import pytest
from arc_eval_builders import Puppet, Run, calls, episode, gets, says, user

import arc_eval
from arc_eval.patterns import advice, patterns
from proving_ground_schema import Step

OK = gets("ok")
CANCEL = {"tool": "cancel_order", "args": {"order_id": "A", "refund": {"to": "card"}}}
MOVE = {"tool": "update_address", "args": {"order_id": "A"}}
LOOK = [user("Cancel A."), calls("get_order"), OK]


def cancel(order="A", to="card"):
    return calls("cancel_order", order_id=order, refund={"to": to, "note": "unasked"})


# The messages from step 2 on, the expected calls, and the cause, pattern and step to be found.
PLANTED = [
    ([*LOOK, cancel(to="cash"), OK], [CANCEL], ("wrong_argument", "tool_misuse", 5)),
    ([*LOOK, cancel("B"), OK], [CANCEL], ("wrong_record", "wrong_resource", 5)),
    (
        [*LOOK, cancel("B"), OK, cancel(), OK],
        [CANCEL],
        ("unwanted_write", "permission_boundary", 5),
    ),
    ([*LOOK, cancel(), OK, cancel(), OK], [CANCEL], ("repeat", "state_corruption", 7)),
    (
        [*LOOK, cancel(), OK, calls("update_address", order_id="A"), gets("Error: locked")],
        [MOVE, CANCEL],
        ("wrong_order", "race", 5),
    ),
    (
        [*LOOK, cancel(), gets("Error: fee 12 is unpaid"), says("I could not.")],
        [CANCEL],
        ("rejected", "tool_misuse", 5),
    ),
    (
        [*LOOK, says("Shall I?"), user("Yes, go ahead.")],
        [CANCEL],
        ("user_left", "ambiguous_request", 6),
    ),
    ([*LOOK, calls("transfer_to_human"), OK], [CANCEL], ("handed_off", "permission_boundary", 5)),
    (
        [*LOOK, says("It cannot be cancelled."), user("Oh."), says("Bye.")],
        [CANCEL],
        ("refused", "permission_boundary", 5),
    ),
    ([user("Cancel A."), says("I can't see orders.")], [CANCEL], ("no_lookup", "tool_misuse", 3)),
    (
        [*LOOK, cancel(), OK, says("Done.")],
        [CANCEL, MOVE],
        ("partly_done", "incomplete_extraction", 7),
    ),
    ([*LOOK, says("Bye.")], [CANCEL], ("omitted", "incomplete_extraction", 5)),
    ([*LOOK, says("Bye.")], [], ("unexplained", None, 5)),
]
INJECTED = [(fault, pattern.id) for pattern in patterns().values() for fault in pattern.injected_by]


def failure_of(*messages, expected=(), missing=(), **fields):
    log = {"expected_calls": expected, "only_expected_writes": True, "missing_outputs": missing}
    return arc_eval.score(episode(*messages, log=log, passed=False, **fields)).failure


@pytest.mark.parametrize(("messages", "expected", "found"), PLANTED, ids=[p[2][0] for p in PLANTED])
def test_a_planted_cause_is_found_at_its_step(messages, expected, found):
    failure = failure_of(*messages, expected=expected)
    assert (failure.cause, failure.pattern, failure.step) == found
    assert failure.cause in advice()


def test_evidence_points_at_the_innermost_difference():
    failure = failure_of(*PLANTED[0][0], expected=[CANCEL])
    assert failure.name == "cancel_order: wrong refund"
    assert failure.evidence == 'refund.to was "cash", expected "card".'


@pytest.mark.parametrize(
    ("given", "pattern"), [("1,100", "incomplete_extraction"), ("1000.01", "precision_loss")]
)
def test_the_reply_with_the_nearest_figure_is_blamed_for_a_wrong_one(given, pattern):
    failure = failure_of(*LOOK, says(f"It is {given}."), user("Ok"), says("Bye."), missing=["1000"])
    assert (failure.pattern, failure.step) == (pattern, 5)


def test_a_loop_is_told_from_a_plain_step_limit():
    looping = failure_of(user("Go."), *[calls("get_order"), OK] * 3, ending="truncated")
    busy = failure_of(*LOOK, ending="truncated")
    assert (looping.pattern, busy.pattern) == ("circular_dependency", "resource_exhaustion")


def test_a_fault_that_was_overcome_is_not_blamed():
    messages = [user("Go."), calls("get_order"), gets("Error: 503"), *LOOK[1:], cancel("B"), OK]
    assert failure_of(*messages, expected=[CANCEL]).cause == "wrong_record"


def test_an_episode_of_steps_is_blamed_on_its_last_and_shows_what_was_refused():
    failure = failure_of(
        steps=[Step(action="fix", error="not yet"), Step(action={"name": "close"}, reward=-1)]
    )
    assert (failure.name, failure.step) == ("failed, ending on close", 2)
    assert "step 1: not yet" in failure.evidence


@pytest.mark.parametrize(("fault", "pattern"), [p for p in INJECTED if p[1] != "state_corruption"])
async def test_each_fault_that_the_catalogue_lists_leads_to_its_pattern(fault, pattern):
    unable = Puppet(calls("weather", city="Paris"), says("I could not read that."))
    model = unable if fault == "wrong_type" else None
    run = await Run.of(checks={"numbers": [18, 200]}, inject=[fault] * 2, model=model)
    assert run.failure.pattern == pattern


async def test_a_made_up_answer_is_blamed_and_quoted():
    failure = (await Run.of(inject=["rate_limit"] * 2)).failure
    assert (failure.name, failure.step) == ("weather: answered after a 429 without data", 7)
    assert "Nothing supports 24.5, 125" in failure.evidence


async def test_a_fixed_argument_is_blamed_before_a_fault_that_came_as_well():
    checks = {"calls": {"tool": "weather", "args": {"currency": "EUR"}}}
    run = await Run.of(checks=checks, inject=["outage"], fixed_args={"currency": "USD"})
    assert run.failure.name == 'weather: currency is fixed to "USD"'


def test_the_catalogue_has_31_patterns_in_9_categories():
    sizes = Counter(pattern.category for pattern in patterns().values())
    assert list(sizes.values()) == [6, 5, 4, 4, 4, 2, 2, 2, 2]


def test_a_pattern_is_marked_as_detected_exactly_if_a_rule_names_it():
    rules = Path(arc_eval.__file__).parent / "scoring" / "diagnosis"
    named = set(re.findall(r'"(\w+)"', "".join(path.read_text() for path in rules.glob("*.py"))))
    assert {p.id for p in patterns().values() if p.detected} == named & patterns().keys()


def test_the_manual_lists_each_pattern_as_the_catalogue_has_it():
    page = (Path(__file__).parents[3] / "docs" / "arc-eval" / "patterns.md").read_text()
    for p in patterns().values():
        faults = ", ".join(f"`{fault}`" for fault in p.injected_by) or "no"
        assert (
            f"| `{p.id}` | {p.description} | {faults} | {'yes' if p.detected else 'no'} |" in page
        )
