"""The `rl-commons` command."""

from proving_ground_edges.cli import make_app
from rl_commons.cli.dashboard import dashboard
from rl_commons.cli.replay import replay
from rl_commons.cli.train import train

app = make_app(
    "rl-commons",
    "Learn which LLM provider to use, at a quality floor that you choose.",
    distribution="rl-commons",
)
app.command()(replay)
app.command()(train)
app.command()(dashboard)
