"""Failures in which the run ended before the work was done."""

from collections import Counter

from arc_eval.records.outcome import Failure
from arc_eval.scoring.case import Case
from arc_eval.scoring.diagnosis.actions import blame, show
from arc_eval.transcript.calls import identity
from arc_eval.transcript.turns import excerpt

LOOP_LENGTH = 3


def _first_text(value: object) -> str | None:
    values = value.values() if isinstance(value, dict) else [value]
    return next((excerpt(item) for item in values if isinstance(item, str)), None)


def without_messages(case: Case) -> Failure | None:
    """An episode of steps shows only what was refused and how it ended. Steps count from 1."""
    if case.turns:
        return None
    steps = case.episode.steps
    if not steps:
        return unexplained(case)
    last = steps[-1]
    evidence = f"Its last step was {show(last.action)}"
    evidence += "." if last.reward is None else f", which earned {last.reward:g}."
    if remark := _first_text(last.extra):
        evidence += f' The environment noted: "{remark}"'
    if refused := [(n, step.error) for n, step in enumerate(steps, 1) if step.error]:
        evidence += (
            f" Refused steps: {len(refused)}; the first was step {refused[0][0]}: "
            f"{excerpt(refused[0][1])}"
        )
    cut = case.episode.ending == "truncated"
    ending = f"failed, ending on {excerpt(_first_text(last.action) or 'its last step', 40)}"
    return Failure(
        name="ran out of steps" if cut else ending,
        cause="out_of_steps" if cut else "last_step",
        pattern="resource_exhaustion" if cut else None,
        tool=None,
        step=len(steps),
        evidence=evidence,
    )


def cut_off(case: Case) -> Failure | None:
    """A limit ended the run, perhaps because the agent was going round in a loop."""
    if case.episode.ending != "truncated":
        return None
    counts = Counter(identity(call) for call in case.calls)
    looping = [call for call in case.calls if counts[identity(call)] >= LOOP_LENGTH]
    if looping:
        call = looping[0]
        evidence = f"Called {counts[identity(call)]} times with {show(call.args)}."
        evidence += f" It got: {call.error_text}" if call.error else ""
        return blame(
            call, "repeated one call until the limit", "loop", "circular_dependency", evidence
        )
    undone = dict.fromkeys(expected.tool for expected in case.comparison.missing)
    evidence = f"A limit ended it after {len(case.turns)} messages and {len(case.calls)} calls."
    return Failure(
        name="ran out of steps or tokens",
        cause="step_limit",
        pattern="resource_exhaustion",
        tool=None,
        step=len(case.turns),
        evidence=evidence + (f" Still to do: {', '.join(undone)}." if undone else ""),
    )


def unexplained(case: Case) -> Failure:
    """Nothing in the record shows a cause, so the last word stands in for the blame."""
    last = case.replies[-1] if case.replies else None
    said = f' It ended with: "{excerpt(last.text)}"' if last else ""
    return Failure(
        name="failed for no reason that the record shows",
        cause="unexplained",
        pattern=None,
        tool=None,
        step=last.step if last else len(case.turns) or None,
        evidence=f"No failed or wrong call is on record.{said}",
    )
