"""The dashboard of a run, live or saved."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import SecretStr

from proving_ground_schema import InputError
from rl_commons.checkpoints import FilePath
from rl_commons.monitoring import RLTracker
from rl_commons.monitoring.snapshots import Snapshot, read_snapshot
from rl_commons.reports.curves import curves_of
from rl_commons.reports.extra import load_page

if TYPE_CHECKING:
    from fastapi import FastAPI
    from prometheus_client import Metric

TOKEN_VARIABLE = "RL_COMMONS_TOKEN"  # noqa: S105 (a name)


def save_dashboard(run: RLTracker | FilePath, path: FilePath) -> None:
    """Write the dashboard as one HTML file, which opens without a server or a network.

    Args:
        run: A tracker, or the file that one writes.
        path: The page to write.
    """
    load_page("dashboard").save(path, curves_of(snapshot_of(run)))


def serve_dashboard(
    run: RLTracker | FilePath, *, host: str = "127.0.0.1", port: int = 0, token: str | None = None
) -> AbstractContextManager[str]:
    """Serve the live dashboard and ``/metrics`` while a ``with`` block lasts, giving it the URL.

    Args:
        run: A tracker, or the file that one writes.
        host: The address to listen on.
        port: By default, any free one.
        token: If given, the page's data and the metrics need it as a bearer token.
    """
    app = dashboard_service(run, None if token is None else SecretStr(token))
    from proving_ground_edges.http import running

    return running(app, host=host, port=port)


def dashboard_service(run: RLTracker | FilePath, token: SecretStr | None) -> "FastAPI":
    """The app behind `serve_dashboard`."""
    page = load_page("dashboard")
    from fastapi import Depends
    from prometheus_client import CollectorRegistry

    from proving_ground_edges.http import add_page, make_service, require_token

    snapshot_of(run)  # A bad file is refused now, not at the first request.
    watched, registry = _Watched(run), CollectorRegistry()
    registry.register(watched)
    guards = [] if token is None else [Depends(require_token(token, setting=TOKEN_VARIABLE))]
    app = make_service(
        "rl-commons dashboard", distribution="rl-commons", registry=registry, metrics_guards=guards
    )
    add_page(app, page, lambda: curves_of(watched.now()), guards=guards)
    return app


def snapshot_of(run: RLTracker | FilePath) -> Snapshot:
    """The run as it stands."""
    return run._snapshot() if isinstance(run, RLTracker) else read_snapshot(run)


@dataclass(eq=False)
class _Watched:
    run: RLTracker | FilePath

    def now(self) -> Snapshot:
        from proving_ground_edges.http import ApiError

        try:
            return snapshot_of(self.run)
        except InputError as error:
            raise ApiError(503, str(error), code="run_unreadable") from None

    def collect(self) -> Iterator["Metric"]:
        from rl_commons.monitoring.prometheus import metrics_of

        return metrics_of(self.now())
