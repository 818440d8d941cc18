"""The routes behind a live page."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, FastAPI, Response, params
from fastapi.responses import FileResponse, HTMLResponse

from proving_ground_schema.files import to_json

if TYPE_CHECKING:
    from proving_ground_edges.pages import Page

_FRESH = {"Cache-Control": "no-store"}


def add_page(
    app: FastAPI, page: "Page", data: Callable[..., Any], *, guards: Sequence[params.Depends] = ()
) -> None:
    """Serve `page` at ``/``, its JSON at ``/page/data`` and a saved copy at ``/page/saved``.

    Args:
        app: The service.
        page: What to show. Its markup holds no data, so it is open to all.
        data: A dependency that gives what the page draws.
        guards: Dependencies of the two routes that hold data. On a 401 the page asks for a token.
    """
    markup = page.live(data="page/data", saved="page/saved", plotly="page/plotly.js")

    @app.get("/", include_in_schema=False)
    async def live() -> Response:
        return HTMLResponse(markup, headers=_FRESH)

    @app.get("/page/plotly.js", include_in_schema=False)
    async def plotly() -> Response:
        return FileResponse(page.plotly, headers={"Cache-Control": "max-age=86400"})

    @app.get("/page/data", dependencies=guards, include_in_schema=False)
    def current(value: Annotated[Any, Depends(data)]) -> Response:
        return Response(to_json(value), media_type="application/json", headers=_FRESH)

    @app.get("/page/saved", dependencies=guards, include_in_schema=False)
    def saved(value: Annotated[Any, Depends(data)]) -> Response:
        return HTMLResponse(page.saved(value), headers=_FRESH)
