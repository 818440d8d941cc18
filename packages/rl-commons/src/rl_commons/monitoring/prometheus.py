"""A run as Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from rl_commons.monitoring.snapshots import Snapshot

_GAUGES = {
    "mean_reward": "Mean reward of a decision, or return of an episode, over the whole run.",
    "recent_reward": "The same over about the last tenth of the run.",
    "baseline_reward": "The baseline's mean reward or return.",
    "gain": "Mean reward less the baseline's.",
    "gain_low": "Lower end of the gain's 95% confidence sequence.",
    "gain_high": "Upper end of the gain's 95% confidence sequence.",
    "exploration_rate": "Share of the learner's decisions that were not for what looked best.",
    "recent_exploration_rate": "The same over about the last tenth of the run.",
    "loss": "The training loss that the learner reports.",
    "mean_q": "The mean Q-value that the learner reports.",
    "last_update_timestamp_seconds": "When the tracker last reported.",
}


def metrics_of(run: Snapshot) -> Iterator[Metric]:
    """Each figure that has been measured, labelled with the run's name."""
    figures = run.summary()
    gain = figures["gain"] or {}
    figures |= {
        "gain": gain.get("mean"),
        "gain_low": gain.get("low"),
        "gain_high": gain.get("high"),
        "last_update_timestamp_seconds": run.updated,
    }
    decisions = CounterMetricFamily(
        "rl_commons_decisions", "Decisions for each arm.", labels=["run", "arm", "arm_name"]
    )
    for arm, count in figures["pulls"].items():
        decisions.add_metric([run.name, arm, run.arm_name(int(arm))], count)
    yield decisions
    if run.episodic:
        episodes = CounterMetricFamily("rl_commons_episodes", "Episodes ended.", labels=["run"])
        episodes.add_metric([run.name], figures["episodes"])
        yield episodes
    for key, meaning in _GAUGES.items():
        # Empty families too: a registry learns a collector's names when it is registered.
        gauge = GaugeMetricFamily(f"rl_commons_{key}", meaning, labels=["run"])
        if figures[key] is not None:
            gauge.add_metric([run.name], figures[key])
        yield gauge
