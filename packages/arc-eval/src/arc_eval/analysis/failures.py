"""Failures gathered by cause and by pattern."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from arc_eval.analysis.results import Cluster, FailedRun, PatternCount
from arc_eval.patterns import advice, patterns
from arc_eval.records.outcome import Score
from arc_eval.records.simulation import RunSummary


@dataclass(slots=True)
class Members:
    """The failures that have one name. The first is the example."""

    example: FailedRun
    cause: str
    tasks: Counter[str] = field(default_factory=Counter)

    def cluster(self, scores: dict[str, Score]) -> Cluster:
        """Describe them, given the example's scores."""
        specific, pattern = advice().get(self.cause), patterns().get(self.example.pattern or "")
        return Cluster(
            group=self.example.group,
            name=self.example.cluster,
            size=self.tasks.total(),
            pattern=self.example.pattern,
            tasks=[task for task, _ in self.tasks.most_common()],
            advice=[specific] if specific else pattern.remedies if pattern else [],
            example=self.example,
            scores=scores,
        )


class FailureTally:
    """Failures are never gathered across groups, as one agent's say nothing of another's."""

    def __init__(self) -> None:
        self.runs: list[FailedRun] = []
        self._members: dict[tuple[int, str], Members] = {}

    def add(self, group: int, run: RunSummary) -> None:
        """Count a run if it failed."""
        if (failure := run.failure) is None:
            return
        failed = FailedRun(
            group=group,
            position=run.position,
            task=run.task,
            trial=run.trial,
            step=failure["step"],
            evidence=failure["evidence"],
            cluster=failure["name"],
            pattern=failure["pattern"],
        )
        self.runs.append(failed)
        members = self._members.setdefault(
            (group, failed.cluster), Members(failed, failure["cause"])
        )
        members.tasks[run.task] += 1

    def by_name(self) -> list[Members]:
        """Give each group's clusters, the largest first."""
        return sorted(self._members.values(), key=lambda m: (m.example.group, -m.tasks.total()))

    def by_pattern(self) -> Iterator[PatternCount]:
        """Give each group's patterns, the commonest first."""
        counts = Counter((run.group, run.pattern) for run in self.runs).most_common()
        for (group, name), size in sorted(counts, key=lambda item: item[0][0]):
            pattern = patterns().get(name or "")
            yield PatternCount(
                group=group,
                id=name,
                name=pattern.name if pattern else "No known pattern",
                category=pattern.category if pattern else None,
                severity=pattern.severity if pattern else None,
                size=size,
            )
