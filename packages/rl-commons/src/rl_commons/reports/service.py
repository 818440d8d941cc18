"""The dashboard's HTTP service. Importing this needs the extra ``serve``."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import Depends, FastAPI
from prometheus_client import CollectorRegistry, Metric
from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from proving_ground_edges.cli.settings import Settings
from proving_ground_edges.http import ApiError, add_page, make_service, require_token
from proving_ground_schema import InputError
from rl_commons.monitoring.prometheus import metrics_of
from rl_commons.monitoring.snapshots import Snapshot
from rl_commons.monitoring.tracker import Run, snapshot_of
from rl_commons.reports.curves import curves_of
from rl_commons.reports.extra import load_page


class ServiceSettings(Settings):
    """What the command takes from the environment."""

    model_config = SettingsConfigDict(env_prefix="RL_COMMONS_")

    token: SecretStr | None = None


def dashboard_service(run: Run, token: SecretStr | None) -> FastAPI:
    """The live page and the metrics of `run`, behind `token` if there is one."""
    snapshot_of(run)  # A bad file is refused now, not at the first request.
    watched, registry = _Watched(run), CollectorRegistry()
    registry.register(watched)
    guards = [] if token is None else [Depends(require_token(token, setting="RL_COMMONS_TOKEN"))]
    app = make_service(
        "rl-commons dashboard", distribution="rl-commons", registry=registry, metrics_guards=guards
    )
    add_page(app, load_page("dashboard"), lambda: curves_of(watched.now()), guards=guards)
    return app


@dataclass(eq=False)
class _Watched:
    run: Run

    def now(self) -> Snapshot:
        try:
            return snapshot_of(self.run)
        except InputError as error:
            raise ApiError(503, str(error), code="run_unreadable") from None

    def collect(self) -> Iterator[Metric]:
        return metrics_of(self.now())
