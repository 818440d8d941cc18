"""What the dashboard draws of a run."""

import itertools
import math
import time
from collections import Counter
from typing import Any

from rl_commons.monitoring.moments import gain
from rl_commons.monitoring.snapshots import GAUGES, OTHER_ARMS, Snapshot, Stretch, merged

_POINTS = 80
_COLOURS = 8  # Arms that get one of their own.
_SILENCE = 15  # Seconds without a write, after which a run's process is taken to be gone.


def curves_of(run: Snapshot) -> dict[str, Any]:
    """The run's figures, and its curves with a value or None at each of ``decisions``."""
    points = _points(run)
    totals = list(itertools.accumulate(points))
    silent = time.time() - run.updated > _SILENCE
    return {
        "name": run.name,
        "baseline_name": run.baseline,
        "episodic": run.episodic,
        "state": "finished" if run.finished else "silent" if silent else "running",
        "updated": run.updated,
        "summary": run.summary(),
        "decisions": [total.decisions for total in totals],
        "reward": [point.rewards.average for point in points],
        "baseline": [point.baseline.average for point in points],
        "gain": [gain(total.rewards, total.baseline) for total in totals],
        **{gauge: [point.gauge(gauge).average for point in points] for gauge in GAUGES},
        "arms": _shares(run, points, totals[-1]),
    }


def _points(run: Snapshot) -> list[Stretch]:
    size = math.ceil(len(run.stretches) / _POINTS)
    points = [merged(run.stretches[at : at + size]) for at in range(0, len(run.stretches), size)]
    # A last point of a few decisions would be mostly noise, just where the eye rests.
    if points[-1].decisions < size * run.width / 2:
        points[-2:] = [merged(points[-2:])]
    return points


def _shares(run: Snapshot, points: list[Stretch], whole: Stretch) -> list[dict[str, Any]]:
    named = Counter({arm: pulls for arm, pulls in whole.pulls.items() if arm != OTHER_ARMS})
    groups = {arm: [arm] for arm in sorted(dict(named.most_common(_COLOURS)))}
    if rest := [arm for arm in whole.pulls if arm not in groups]:
        groups[OTHER_ARMS] = rest
    return [
        {
            "id": arm,
            "name": run.arm_name(arm),
            "share": [
                sum(point.pulls.get(member, 0) for member in members) / max(point.decisions, 1)
                for point in points
            ],
        }
        for arm, members in groups.items()
    ]
