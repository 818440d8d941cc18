"""Looking up a state's value, and solving again when wasted steps make the limit bind."""

from collections.abc import Mapping
from typing import NamedTuple

from supportops_arena.engine.rules import Knowledge
from supportops_arena.planner.cache import solve_cached
from supportops_arena.planner.solver import Problem, Table, solve

_BYTES_KEPT = 64 * 2**20
_TABLES_KEPT = 256

Findings = tuple[int | None, ...]


class _Origin(NamedTuple):
    """Where a table starts. It covers the states that extend these findings and waste no more."""

    symptom: str
    wasted: int
    findings: Findings

    def covers(self, other: "_Origin") -> bool:
        return (self.symptom, self.wasted) == (other.symptom, other.wasted) and all(
            ours in (None, theirs)
            for ours, theirs in zip(self.findings, other.findings, strict=True)
        )


class ValueTables:
    """Each symptom's solved table, which assumes that no step is wasted, and recent re-solves."""

    def __init__(self, problems: Mapping[str, Problem], *, use_cache: bool) -> None:
        self._problems = problems
        tables = solve_cached([*problems.values()]) if use_cache else map(solve, problems.values())
        self._whole = dict(zip(problems, tables, strict=True))
        self._recent: dict[_Origin, Table] = {}

    def value(self, knowledge: Knowledge, mask: int) -> float:
        """The value of a state in which the useful fixes in `mask` have failed."""
        symptom, findings = knowledge.symptom, knowledge.findings
        problem = self._problems[symptom]
        steps = knowledge.steps_left + mask.bit_count()
        wasted = problem.steps - knowledge.diagnostics_run - steps
        longest_play = findings.count(None) + len(problem.risk) + 1
        start: Findings
        if wasted and steps < longest_play:
            start, table = self._solve_again(_Origin(symptom, wasted, findings), steps)
        else:
            start, table = (None,) * len(findings), self._whole[symptom]
        index = [
            0 if finding is None else finding + 1
            for finding, settled in zip(findings, start, strict=True)
            if settled is None
        ]
        return float(table[*index, mask])

    def _solve_again(self, here: _Origin, steps: int) -> tuple[Findings, Table]:
        recent = self._recent
        if origin := next((known for known in reversed(recent) if known.covers(here)), None):
            table = recent[origin] = recent.pop(origin)
            return origin.findings, table
        table = recent[here] = solve(self._problems[here.symptom].given(here.findings, steps))
        while len(recent) > _TABLES_KEPT or sum(t.nbytes for t in recent.values()) > _BYTES_KEPT:
            del recent[next(iter(recent))]
        return here.findings, table
