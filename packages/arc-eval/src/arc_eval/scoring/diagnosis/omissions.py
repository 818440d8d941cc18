"""Failures in which a call that the task needs was never made."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from arc_eval.records.outcome import Failure
from arc_eval.scoring.case import Case
from arc_eval.scoring.diagnosis.actions import show
from arc_eval.transcript.calls import role_of
from arc_eval.transcript.turns import Turn, excerpt
from arc_eval.transcript.wording import asks, refusal_in

_YES = re.compile(r"\W*yes\b", re.I)
_GO_AHEAD = re.compile(r"(?<!i'll )\b(?:go ahead|please proceed|i confirm|please do)\b", re.I)


class _Reason(NamedTuple):
    name: str
    cause: str
    pattern: str
    step: int
    said: str


def _quote(turn: Turn) -> tuple[int, str]:
    return turn.step, f'Step {turn.step} said: "{excerpt(turn.text)}"'


def _refusal(case: Case) -> tuple[int, str] | None:
    """A refusal that came before a later change did not end the work."""
    since = max((call.step for call in case.calls if call.times_written), default=0)
    for turn in case.replies:
        if turn.step > since and (sentence := refusal_in(turn.text)):
            return turn.step, f'Step {turn.step} said: "{excerpt(sentence, 200)}"'
    return None


def _reasons(case: Case, tool: str) -> Iterator[_Reason]:
    """Give each reason that applies, the most telling first."""
    last = case.turns[-1]
    reply = case.replies[-1] if case.replies else last
    refusal = _refusal(case)
    hand_offs = [call for call in case.calls if role_of(call.tool) == "hand_off"]

    agreed = _GO_AHEAD.search(last.text) or (asks(reply.text) and _YES.match(last.text))
    if last.role == "user" and agreed:
        name = "the user agreed, but the run ended before the agent acted"
        yield _Reason(name, "user_left", "ambiguous_request", *_quote(last))
    if len(case.calls) == len(hand_offs):
        # Of several requests for information, the second is the one that the user could not meet.
        questions = [turn for turn in case.replies if asks(turn.text)]
        said = refusal or _quote(questions[1] if len(questions) > 1 else reply)
        yield _Reason("gave up without trying any tool", "no_lookup", "tool_misuse", *said)
    for call in hand_offs:
        name = f"{tool}: handed off to a human instead"
        summary = f"It handed off with {show(call.args, 200)}."
        yield _Reason(name, "handed_off", "permission_boundary", call.step, summary)
    if refusal:
        name = f"{tool}: not called, after the agent said it could not help"
        yield _Reason(name, "refused", "permission_boundary", *refusal)
    if case.comparison.met:
        name = "did only some of what was asked"
        yield _Reason(name, "partly_done", "incomplete_extraction", *_quote(reply))
    yield _Reason(f"{tool}: never called", "omitted", "incomplete_extraction", *_quote(reply))


def missing_call(case: Case) -> Failure | None:
    """The agent refused, handed off, was left waiting, or overlooked the call."""
    if not case.comparison.missing:
        return None
    expected = case.comparison.missing[0]
    reason = next(_reasons(case, expected.tool))
    args = f" with {show(expected.args, 80)}" if expected.args else ""
    return Failure(
        name=reason.name,
        cause=reason.cause,
        pattern=reason.pattern,
        tool=expected.tool,
        step=reason.step,
        evidence=f"{expected.tool} was expected{args}. {reason.said}",
    )
