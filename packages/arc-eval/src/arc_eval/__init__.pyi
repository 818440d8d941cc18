from .analysis.results import Analysis, Report
from .records.outcome import Assessment, Outcome
from .scoring import score
from .simulations.analyzing import analyze, outcomes
from .simulations.importing import import_runs
from .simulations.running import run
from .simulations.samples import init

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
