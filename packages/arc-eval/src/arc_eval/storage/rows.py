"""An outcome as rows of the tables, and back."""

from collections.abc import Iterator
from typing import Any

from arc_eval.records.outcome import Assessment, Outcome, ReliabilityDimension
from proving_ground_schema import Episode
from proving_ground_schema.episodes import content_hash

Row = dict[str, Any]


def _variant(episode: Episode) -> str:
    """Tell apart environments that share an id but not their rules or settings."""
    if episode.env_hash is None and not episode.env_settings:
        return ""
    return content_hash([episode.env_hash, episode.env_settings])[:12]


def outcome_row(outcome: Outcome) -> Row:
    """Give the row of ``outcomes``, without its tenant and simulation."""
    episode, assessment = outcome.episode, outcome.assessment
    document = {"version": assessment.version, **assessment.model_dump(exclude_defaults=True)}
    return {
        "position": outcome.position,
        "agent": episode.agent,
        "env_id": episode.env_id,
        "env_variant": _variant(episode),
        "task": episode.task,
        "trial": episode.trial,
        "ending": episode.ending,
        "error": episode.error,
        "passed": episode.passed,
        "total_reward": episode.total_reward,
        "reliability": assessment.reliability,
        **{d.value: assessment.scores[d].value for d in ReliabilityDimension},
        "failure": document.get("failure"),
        "assessment": document,
        "episode": episode.model_dump(),
    }


def usage_rows(outcome: Outcome) -> Iterator[Row]:
    """Give a row of ``tool_usage`` for each call."""
    for index, call in enumerate(outcome.assessment.trajectory.calls):
        yield {
            "position": outcome.position,
            "call": index,
            "tool": call.tool,
            "error": call.error,
            "attempts": call.attempts,
            "faults": len(call.faults),
            "seconds": call.seconds,
        }


def read_outcome(row: Any) -> Outcome:
    """Undo ``outcome_row``."""
    return Outcome(
        position=row.position,
        episode=Episode.model_validate(row.episode),
        assessment=Assessment.model_validate(row.assessment),
    )
