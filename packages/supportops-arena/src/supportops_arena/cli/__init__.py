"""The `supportops` command."""

from proving_ground_edges.cli import make_app
from supportops_arena.cli import check, evaluate, explain

app = make_app(
    "supportops",
    "An IT support environment for agents, with an exact Bayes-optimal expert.",
    distribution="supportops-arena",
)
app.command("evaluate")(evaluate.command)
app.command("explain")(explain.command)
app.command("check")(check.command)
