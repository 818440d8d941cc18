import pytest
from arena_packs import LEVELS, act, machine_for, scenario_of, scripts, tiny_pack
from hypothesis import given
from hypothesis import strategies as st

from proving_ground_schema import InputError
from supportops_arena import ACTION_METADATA, REWARD_EVENTS, ActionType
from supportops_arena.engine.narrator import read_knowledge
from supportops_arena.models.actions import DIAGNOSTICS
from supportops_arena.models.state import RewardBreakdown
from supportops_arena.scenarios.loading import level_scenario

TINY = scenario_of(tiny_pack())
LOOK = ["inspect_network", "inspect_logs"]
scenarios = st.builds(level_scenario, st.sampled_from(LEVELS), st.sampled_from(["train", "test"]))
seeds = st.integers(0, 2**63 - 1)


def run(causes, *actions, scenario=TINY):
    machine = machine_for(scenario, causes=tuple(causes.split()))
    return [machine.step(act(text)) for text in actions]


def test_there_are_eight_diagnostics_four_fixes_and_three_endings():
    kinds = [ACTION_METADATA[action].kind for action in ActionType]
    assert kinds == ["diagnostic"] * 8 + ["fix"] * 4 + ["ending"] * 3
    assert {-meta.cost for meta in ACTION_METADATA.values()} == {REWARD_EVENTS["step"]}
    assert list(REWARD_EVENTS) == list(RewardBreakdown.model_fields)


@pytest.mark.parametrize(
    ("causes", "actions", "rewards", "outcome"),
    [
        ("bad_cache", ["flush_dns", "resolve_ticket"], [-0.02, 0.98], "resolved"),
        ("bad_cache", ["restart_service resolver", "resolve_ticket"], [-0.12, 0.98], "resolved"),
        ("hung_app", ["inspect_logs", "restart_service app"], [-0.02, -0.02], None),
        ("hung_app", ["reset_credentials"], [-0.87], None),
        ("hung_app", ["flush_dns", "flush_dns"], [-0.77, -0.07], None),
        ("hung_app", ["resolve_ticket"], [-1.02], "false_resolution"),
        ("hung_app", ["close_without_fix"], [-1.02], "closed_without_fix"),
        ("bad_cache", ["flush_dns", "close_without_fix"], [-0.02, -1.02], "closed_without_fix"),
        ("bad_cache", ["flush_dns", "restart_service app"], [-0.02, -0.07], None),
        ("cut_cable", [*LOOK, "escalate_ticket cabling"], [-0.02, -0.02, 0.98], "right_team"),
        ("cut_cable", [*LOOK, "escalate_ticket hr"], [-0.02, -0.02, -1.02], "wrong_escalation"),
        ("hung_app", [*LOOK, "escalate_ticket cabling"], [-0.02, -0.02, -1.02], "wrong_escalation"),
    ],
)
def test_each_route_earns_what_the_rules_say(causes, actions, rewards, outcome):
    results = run(causes, *actions)
    assert [result.reward for result in results] == rewards
    assert (results[-1].outcome, results[-1].done) == (outcome, outcome is not None)


@pytest.mark.parametrize(
    "fixes",
    [["flush_dns", "restart_service app"], ["restart_service app", "restart_service resolver"]],
)
def test_a_needed_fix_that_seemed_to_fail_is_refunded_at_the_resolution(fixes):
    results = run("bad_cache hung_app", "inspect_logs", *fixes, "resolve_ticket")
    assert [result.reward for result in results] == [-0.02, -0.77, -0.02, 1.73]
    assert results[-1].breakdown == RewardBreakdown(step=-0.02, refund=0.75, success=1)


def test_a_fix_that_was_not_needed_is_not_refunded():
    useless = ["inspect_logs", "reset_credentials", "flush_dns", "restart_service resolver"]
    ending = ["restart_service app", "resolve_ticket"]
    assert run("hung_app", *useless, *ending)[-1].breakdown.refund == 0
    assert run("bad_cache hung_app", *useless, *ending)[-1].breakdown.refund == 0.75


def test_nothing_is_refunded_without_a_real_resolution():
    both = ["inspect_logs", "flush_dns", "restart_service app"]
    assert run("bad_cache hung_app", *both, "close_without_fix")[-1].reward == -1.02
    assert run("bad_cache hung_app", *both[:2], "resolve_ticket")[-1].reward == -1.02


def test_when_one_of_two_causes_is_a_teams_only_escalation_succeeds():
    fixes = ["restart_service app", "flush_dns", "restart_service resolver"]
    results = run("hung_app cut_cable", *LOOK, *fixes, "escalate_ticket cabling")
    assert not any(result.observation.problem_gone for result in results)
    assert (results[-1].outcome, results[-1].reward) == ("right_team", 0.98)


def test_running_out_of_steps_loses_even_after_a_working_fix():
    short = scenario_of(tiny_pack(step_limit=3))
    last = run("bad_cache", *LOOK, "flush_dns", scenario=short)[-1]
    assert (last.outcome, last.reward, last.observation.problem_gone) == (
        "out_of_steps",
        -1.02,
        True,
    )
    assert run("bad_cache", LOOK[0], "flush_dns", "resolve_ticket", scenario=short)[-1].reward > 0


@pytest.mark.parametrize(
    ("name", "limit", "lock"), [("easy", 10, 3), ("medium", 16, 4), ("hard", 24, 5)]
)
def test_escalation_unlocks_after_enough_different_diagnostics(name, limit, lock):
    machine = machine_for(level_scenario(name, "train"))
    assert machine.observe().steps_remaining == limit
    for diagnostic in [*DIAGNOSTICS[: lock - 1], DIAGNOSTICS[0], DIAGNOSTICS[0]]:
        assert not machine.step(act(diagnostic)).observation.escalation_allowed
    refused = machine.step(act("escalate_ticket network_team"))
    assert (refused.done, refused.reward) == (False, -0.07)
    assert (
        f"needs {lock} different diagnostics; you have run {lock - 1}"
        in refused.observation.message
    )
    unlocked = machine.step(act(DIAGNOSTICS[lock])).observation
    assert unlocked.escalation_allowed
    assert unlocked.message.endswith("Escalation is now allowed.")
    assert machine.step(act("escalate_ticket network_team")).done


@pytest.mark.parametrize(
    ("action", "choices"),
    [
        ("reboot", list(ActionType)),
        ("", list(ActionType)),
        ("restart_service", ["A target is needed", "resolver, app"]),
        ("restart_service cabling", ["Unknown target", "resolver, app"]),
        ("escalate_ticket nobody", ["cabling, hr"]),
        ("reconfigure_client wifi", ["none"]),
    ],
)
def test_an_invalid_action_costs_a_step_and_is_answered_with_the_choices(action, choices):
    [result] = run("hung_app", action)
    assert result.breakdown == RewardBreakdown(step=-0.02, invalid=-0.05)
    assert result.observation.steps_remaining == 11
    assert all(choice in result.observation.message for choice in choices)


def test_letter_case_spaces_and_a_needless_target_are_forgiven():
    machine = machine_for(TINY, causes=("hung_app",))
    assert machine.step({"action_name": "Inspect_Logs ", "target": "laptop"}).reward == -0.02
    assert machine.step({"action_name": "RESTART_SERVICE", "target": " App"}).reward == -0.02
    history = machine.observe().action_history
    assert [(r.action_name, r.target) for r in history] == [
        ("inspect_logs", None),
        ("restart_service", "app"),
    ]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({}, 'missing key "action_name"'),
        ({"action_name": 3}, "action_name: expected text"),
        ({"action_name": "flush_dns", "targt": "x"}, "targt: unknown key"),
        ("flush_dns", "expected keys with values"),
    ],
)
def test_a_malformed_action_is_an_error_that_leaves_the_episode_as_it_was(action, message):
    machine = machine_for(TINY)
    before = machine.observe()
    with pytest.raises(InputError, match=message):
        machine.step(action)
    assert (machine.observe(), machine.total_reward) == (before, 0)


def test_statuses_are_unknown_until_reported_and_healthy_once_the_problem_is_gone():
    findings = ("down", "calm", *["(nothing)"] * 6)
    machine = machine_for(TINY, causes=("bad_cache",), findings=findings)
    assert machine.observe().network_status == "unknown"
    assert machine.step(act("inspect_network")).observation.network_status == "limited"
    fixed = machine.step(act("flush_dns")).observation
    assert (fixed.network_status, fixed.vpn_status) == ("connected", "unknown")
    assert machine.step(act("inspect_logs")).observation.message.startswith("From before the fix")


def test_changing_an_observation_does_not_change_the_episode():
    machine = machine_for(level_scenario("easy", "train"))
    seen = machine.step(act("inspect_logs")).observation
    before = seen.model_dump_json()
    for shared in (seen.system_logs, seen.action_history, seen.valid_targets["escalate_ticket"]):
        shared.clear()
    assert machine.observe().model_dump_json() == before


def played(machine, script):
    return [machine.step(action) for action in script if not machine.done]


@given(scenarios, seeds, st.data())
def test_only_a_solving_ending_pays_and_the_breakdown_adds_up(scenario, seed, data):
    machine = machine_for(scenario, seed)
    results = played(machine, data.draw(scripts(scenario)))
    for number, result in enumerate(results, 1):
        assert result.reward == pytest.approx(sum(result.breakdown.model_dump().values()))
        assert (result.reward > 0) == (result.done and result.outcome.solved)
        assert (result.hidden_state is not None) == result.done
        assert result.observation.step_count == number
        assert result.observation.steps_remaining == scenario.pack.step_limit - number
    assert machine.total_reward == pytest.approx(sum(result.reward for result in results))
    assert machine.total_reward <= 0.96


@given(scenarios, seeds, st.data())
def test_no_repeat_gains_reward_or_shows_anything_new(scenario, seed, data):
    script = data.draw(scripts(scenario, endings=False))[: scenario.pack.step_limit - 2]
    again = data.draw(st.integers(0, len(script) - 1))
    ending = act(data.draw(st.sampled_from(["resolve_ticket", "escalate_ticket network_team"])))
    plain, padded = machine_for(scenario, seed), machine_for(scenario, seed)
    original = played(plain, [*script, ending])[again].observation.action_history[-1]
    repeat = played(padded, [*script, script[again], ending])[len(script)]
    assert repeat.reward == -0.07
    assert padded.total_reward <= plain.total_reward - 0.07 + 1e-9
    if original.verdict == "done":
        shown = original.result.removesuffix("\nEscalation is now allowed.")
        assert repeat.observation.message == f"Already done. It showed:\n{shown}"


@pytest.mark.parametrize("name", LEVELS)
@given(st.sampled_from(["train", "test"]), seeds, st.data())
def test_causes_with_the_same_findings_and_fix_results_give_identical_bytes(
    name, split, seed, data
):
    scenario = level_scenario(name, split)
    cases = scenario.runbooks[machine_for(scenario, seed).hidden.symptom].cases
    machines = [machine_for(scenario, seed, causes=case.causes) for case in cases]
    assert len({machine.observe().model_dump_json() for machine in machines}) == 1
    groups = [machines]
    for action in data.draw(scripts(scenario)):
        parts = {}
        for index, group in enumerate(groups):
            for machine in group:
                if not (result := machine.step(action)).done:
                    key = index, result.observation.problem_gone
                    parts.setdefault(key, {})[machine] = result.model_dump_json()
        assert all(len(set(part.values())) == 1 for part in parts.values())
        groups = [list(part) for part in parts.values()]


@given(scenarios, seeds, st.data())
def test_all_that_the_planner_uses_can_be_read_from_the_observation(scenario, seed, data):
    machine = machine_for(scenario, seed)
    for action in data.draw(scripts(scenario, endings=False)):
        observation = machine.step(action).observation
        assert read_knowledge(scenario, observation) == machine.knowledge


@given(st.text(max_size=200), st.none() | st.text(max_size=200), st.text(max_size=50))
def test_an_agents_text_is_never_echoed_into_the_message(name, target, rationale):
    mark = "\N{SNOWMAN}"
    action = {
        "action_name": name,
        "target": target and target[1:] + mark,
        "rationale": rationale + mark,
    }
    result = machine_for(TINY).step(action)
    assert mark not in result.observation.message
    assert result.observation.action_history[0].rationale == action["rationale"]


def test_a_rambling_action_is_played_and_does_not_raise():
    wordy = machine_for(TINY).step({"action_name": "inspect_logs", "rationale": "x" * 5000})
    assert wordy.reward == pytest.approx(-0.02)
    assert machine_for(TINY).step({"action_name": "x" * 5000}).reward == pytest.approx(-0.07)
