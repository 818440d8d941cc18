"""Wording that hands over the answer, so that copying would do instead of diagnosis."""

import re
from collections.abc import Iterator

from supportops_arena.scenarios.faults import Fault
from supportops_arena.scenarios.pack import Cause, Pack
from supportops_arena.scenarios.wording import each_wording


def leaks(pack: Pack, symptom: str) -> Iterator[Fault]:
    """Each ticket or finding that spells out a cause or its remedy.

    Articles and stray log lines are exempt: they are meant to name causes, and are shown
    whichever is true.
    """
    texts = {("symptoms", symptom, "tickets"): pack.symptoms[symptom].tickets} | {
        (*place, key): finding
        for place, findings in pack.diagnostics_of(symptom).values()
        for key, finding in findings.items()
    }
    for place, wordings in texts.items():
        for split, index, text in each_wording(wordings):
            for key, cause in pack.symptoms[symptom].causes.items():
                if what := _given_away(text, key, cause):
                    yield (*place, split.value, index), f"{what}; describe the signs instead"


def _given_away(text: str, key: str, cause: Cause) -> str | None:
    said = _stems(text)
    if _stems(key) <= said or (_stems(cause.title) or {""}) <= said:
        return f"spells out the cause {key}"
    remedies = [cause.team] if cause.team else [fix.split()[-1] for fix in cause.fixed_by]
    identifiers = re.findall(r"\w+_\w+", text.casefold())
    return next(
        (f"names {name}, the remedy of {key}" for name in remedies if name in identifiers), None
    )


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", text.casefold())
    return {re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word) for word in words}
