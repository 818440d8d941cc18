"""Putting a page together from its markup, its script and the shared layout."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from proving_ground_schema.files import to_json, write_text
from proving_ground_schema.files.reading import FilePath

_SHARED = Path(__file__).parent


class Page:
    """A page, made from ``NAME.html``, ``NAME.js`` and optionally ``NAME.css`` in `folder`.

    The markup extends ``layout.html``, and gets `context` escaped. The script hands `Page.show`
    a function that draws the data; ``page.js`` describes that and the other helpers.

    Attributes:
        plotly: The file of plotly.js.
    """

    def __init__(self, folder: Path, name: str, **context: object) -> None:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader([folder, _SHARED]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.plotly = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
        self._template = environment.get_template(f"{name}.html", globals=context)
        self._styles = [_code(_SHARED / "page.css"), *map(_code, folder.glob(f"{name}.css"))]
        self._scripts = [_code(_SHARED / "page.js"), _code(folder / f"{name}.js")]

    def live(self, *, data: str, saved: str, plotly: str) -> str:
        """The page that polls the URL `data`, offers `saved` to download and loads `plotly`."""
        urls = {"data": data, "saved": saved, "plotly": plotly}
        return self._render(self._scripts, urls=urls, inlined=None)

    def saved(self, data: object) -> str:
        """The same page with `data` and plotly.js inside it."""
        # With no "<" left, nothing in the data can end its element or open a comment.
        inlined = Markup(to_json(data).replace("<", "\\u003c"))  # noqa: S704
        return self._render([_code(self.plotly), *self._scripts], urls=None, inlined=inlined)

    def save(self, path: FilePath, data: object) -> None:
        """Write the saved page, atomically."""
        write_text(path, self.saved(data))

    def _render(self, scripts: list[Markup], **parts: object) -> str:
        digests = (hashlib.sha256(script.encode()).digest() for script in scripts)
        hashes = [base64.b64encode(digest).decode() for digest in digests]
        return self._template.render(styles=self._styles, scripts=scripts, hashes=hashes, **parts)


def _code(path: Path) -> Markup:
    return Markup(path.read_text(encoding="utf-8"))  # noqa: S704 (an installed package's own file)
