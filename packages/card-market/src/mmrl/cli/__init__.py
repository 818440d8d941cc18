"""The `mmrl` command."""

from mmrl.cli.evaluate import evaluate
from mmrl.cli.solve import solve
from proving_ground_edges.cli import make_app

app = make_app(
    "mmrl", "A card trading game whose best return is known.", distribution="card-market"
)
app.command()(solve)
app.command()(evaluate)
