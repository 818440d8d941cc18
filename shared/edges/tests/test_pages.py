import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from fastapi import Depends
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import SecretStr
from starlette.testclient import TestClient

from proving_ground_edges.http import add_page, make_service, require_token
from proving_ground_edges.pages import Page

PIECES = [
    "</script>",
    "</SCRIPT ",
    "<!--",
    "<script>",
    "&amp;",
    "\\",
    '"',
    "\u2028",
    "é",
    "{{ 1 }}",
]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "own.html").write_text(
        '{% extends "layout.html" %}{% block title %}{{ owner }}{% endblock %}'
    )
    (folder / "own.js").write_text("Page.show(() => 1 < 2);")
    (folder / "own.css").write_text("main > p { color: teal; }")
    return Page(folder, "own", owner="<i>Ann</i>")


def inlined(markup):
    [text] = re.findall(r'<script id="data" type="application/json">([^<]*)</script>', markup)
    return json.loads(text)


def test_context_is_escaped_and_the_pages_own_code_is_not(page):
    markup = page.live(data="d", saved="s", plotly="p")
    assert '<h1 id="heading">&lt;i&gt;Ann&lt;/i&gt;</h1>' in markup
    assert "<script>Page.show(() => 1 < 2);</script>" in markup
    assert "<style>main > p { color: teal; }</style>" in markup


@settings(max_examples=15)
@given(st.lists(st.sampled_from(PIECES), min_size=3).map("".join))
def test_no_text_in_the_data_can_leave_its_element(page, text):
    assert inlined(page.saved({text: [text, float("nan")]})) == {text: [text, None]}


def test_a_live_page_is_open_but_its_data_is_guarded(page):
    app = make_service("Pages", distribution="proving-ground-edges")
    guard = Depends(require_token(SecretStr("s3cret"), setting="TOKEN"))
    add_page(app, page, lambda: {"spend": 123456}, guards=[guard])
    client = TestClient(app)
    routes = "/", "/page/plotly.js", "/page/data", "/page/saved"
    assert [client.get(route).status_code for route in routes] == [200, 200, 401, 401]
    assert "123456" not in client.get("/").text
    client.headers["Authorization"] = "Bearer s3cret"
    assert client.get("/page/data").json() == {"spend": 123456}
    assert inlined(client.get("/page/saved").text) == {"spend": 123456}


def test_the_wheel_holds_the_layout_its_style_and_its_script(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = {name.removeprefix("proving_ground_edges/pages/") for name in wheel.namelist()}
    assert names >= {"layout.html", "page.css", "page.js"}
