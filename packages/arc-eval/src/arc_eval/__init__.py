"""Run an agent while its tools misbehave, and find out how reliable it is and why it fails."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arc_eval.analysis.results import Analysis, Report
    from arc_eval.records.outcome import Assessment, Outcome
    from arc_eval.scoring import score
    from arc_eval.simulations.analyzing import analyze, outcomes
    from arc_eval.simulations.importing import import_runs
    from arc_eval.simulations.running import run
    from arc_eval.simulations.samples import init

__all__ = [
    "Analysis",
    "Assessment",
    "Outcome",
    "Report",
    "analyze",
    "import_runs",
    "init",
    "outcomes",
    "run",
    "score",
]

# Loaded on first use, so that `arc-eval --help` does not wait for SQLAlchemy.
_HOMES = {
    "Analysis": "analysis.results",
    "Assessment": "records.outcome",
    "Outcome": "records.outcome",
    "Report": "analysis.results",
    "analyze": "simulations.analyzing",
    "import_runs": "simulations.importing",
    "init": "simulations.samples",
    "outcomes": "simulations.analyzing",
    "run": "simulations.running",
    "score": "scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
