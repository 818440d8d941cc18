"""Failures that show only in the result: the final state or the answer."""

from arc_eval.records.outcome import Failure
from arc_eval.scoring.case import Case
from arc_eval.transcript.figures import claims_in, figures_in
from arc_eval.transcript.turns import excerpt

# Relative gaps: up to the first a figure lost digits, and up to the second it was miscalculated.
ROUNDING_GAP = 1e-4
MISTAKE_GAP = 0.5


def _on_answer(case: Case, name: str, cause: str, pattern: str | None, wanted: str) -> Failure:
    last = case.replies[-1] if case.replies else case.turns[-1]
    said = f'The answer was: "{excerpt(last.text)}"' if case.replies else "There was no answer."
    return Failure(
        name=name,
        cause=cause,
        pattern=pattern,
        tool=None,
        step=last.step,
        evidence=f"{wanted} {said}",
    )


def wrong_state(case: Case) -> Failure | None:
    """The data did not end as it should. The last write is to blame, or else the last word."""
    check = next((c for c in case.log.checks if c.kind == "state" and not c.passed), None)
    if check is None:
        return None
    wanted = f"Expected that {excerpt(check.wanted, 240)}."
    failure = _on_answer(case, "left the wrong final state", "state", "state_corruption", wanted)
    write = next((call for call in reversed(case.calls) if call.times_written), None)
    return failure.model_copy(update={"tool": write.tool, "step": write.step}) if write else failure


def missing_output(case: Case) -> Failure | None:
    """Something that the user had to be told is absent. The nearest figure is the likely slip."""
    if not case.log.missing_outputs:
        return None
    wanted = case.log.missing_outputs[0]
    numbers = [figure.value for figure in figures_in(wanted) if figure.text == wanted]
    gaps = [
        (abs(figure.value - number) / max(abs(number), 1e-9), turn.step, figure.text)
        for number in numbers
        for turn in case.replies
        for figure in claims_in(turn.text)
    ]
    gap, step, given = min(gaps, default=(MISTAKE_GAP, 0, ""))
    if gap >= MISTAKE_GAP:
        name = "the answer lacks something required"
        return _on_answer(
            case, name, "missing_output", "incomplete_extraction", f"Expected {wanted}."
        )
    rounded = gap <= ROUNDING_GAP
    text = case.turn(step).text
    around = excerpt(text[max(0, text.find(given) - 70) :])
    return Failure(
        name="a figure in the answer " + ("lost precision" if rounded else "is wrong"),
        cause="rounded" if rounded else "wrong_figure",
        pattern="precision_loss" if rounded else "incomplete_extraction",
        tool=None,
        step=step,
        evidence=f'Expected {wanted}; the nearest figure given is {given}, in: "{around}"',
    )


def failed_check(case: Case) -> Failure | None:
    """Any other check on the answer failed."""
    check = next((check for check in case.log.checks if not check.passed), None)
    if check is None:
        return None
    pattern = "schema_mismatch" if check.kind == "json_schema" else None
    name = f"the answer fails its {check.kind} check"
    return _on_answer(case, name, "failed_check", pattern, f"Expected to meet {check.wanted}.")
