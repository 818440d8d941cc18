"""The dashboard of a run, live or saved."""

from contextlib import AbstractContextManager

from pydantic import SecretStr

from rl_commons.checkpoints import FilePath
from rl_commons.monitoring.tracker import Run, snapshot_of
from rl_commons.reports.curves import curves_of
from rl_commons.reports.extra import load_page, require_serve


def save_dashboard(run: Run, path: FilePath) -> None:
    """Write the dashboard as one HTML file, which opens without a server or a network.

    Args:
        run: A tracker, or the file that one writes.
        path: The page to write.
    """
    load_page("dashboard").save(path, curves_of(snapshot_of(run)))


def serve_dashboard(
    run: Run, *, host: str = "127.0.0.1", port: int = 0, token: str | None = None
) -> AbstractContextManager[str]:
    """Serve the live dashboard and ``/metrics`` while a ``with`` block lasts, giving it the URL.

    Args:
        run: A tracker, or the file that one writes.
        host: The address to listen on.
        port: By default, any free one.
        token: If given, the page's data and the metrics need it as a bearer token.
    """
    require_serve()
    from proving_ground_edges.http import running
    from rl_commons.reports.service import dashboard_service

    app = dashboard_service(run, None if token is None else SecretStr(token))
    return running(app, host=host, port=port)
