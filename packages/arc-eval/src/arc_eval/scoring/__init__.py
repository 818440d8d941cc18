"""From an episode to its assessment. Runs and imports are judged by the same rules."""

from arc_eval.records.outcome import Assessment
from arc_eval.scoring.capture import TrajectoryCapture
from arc_eval.scoring.case import Case
from arc_eval.scoring.diagnosis import diagnose
from arc_eval.scoring.dimensions import reliability, score_dimensions, unscored
from proving_ground_schema import Episode


def score(episode: Episode) -> Assessment:
    """Capture an episode's trajectory, score it, and say why it failed if it did."""
    if episode.ending == "error":
        return Assessment(scores=unscored(f"Not the agent's fault: {episode.error or 'an error'}."))
    case = Case(episode)
    scores = score_dimensions(case)
    return Assessment(
        trajectory=TrajectoryCapture(case.turns, case.calls).trajectory(),
        incidents=case.incidents,
        scores=scores,
        reliability=reliability(scores) if case.turns else None,
        failure=diagnose(case) if episode.passed is False else None,
    )
