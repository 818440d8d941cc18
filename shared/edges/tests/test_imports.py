import random
import sys

import pytest

from proving_ground_edges.cli import load_object, require_extra
from proving_ground_schema import InputError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_object_loads_from_a_module_in_the_current_folder(tmp_path):
    (tmp_path / "my_own_agents.py").write_text("class Team:\n    size = 3")
    assert load_object("my_own_agents:Team.size") == 3


def test_a_file_imports_its_neighbours_and_displaces_no_module(tmp_path):
    (tmp_path / "my é").mkdir()
    (tmp_path / "my é" / "next_door.py").write_text("SIZE = 4")
    (tmp_path / "my é" / "random.py").write_text("from next_door import SIZE\nthing = [SIZE]")
    assert load_object("my é/random.py:thing") == [4]
    assert load_object("my é/random.py:thing") is load_object("my é/random.py:thing")
    assert sys.modules["random"] is random


@pytest.mark.parametrize(
    ("code", "spec", "message"),
    [
        ("", "mine.py", "mine.py: expected module:object or file.py:object"),
        ("", "absent.py:x", "absent.py: no such file"),
        ("", "absent:x", "absent: ModuleNotFoundError: No module named 'absent'"),
        ("Policy = 1", "mine.py:Polcy", 'mine.py: unknown name "Polcy"; did you mean "Policy"?'),
        ("x = 1\ndef (", "mine.py:x", "mine.py:2: SyntaxError"),
        ("import json\njson.loads('')", "mine.py:x", "mine.py:2: JSONDecodeError"),
        ("raise SystemExit(0)", "mine.py:x", "mine.py:1: SystemExit"),
    ],
)
def test_code_that_does_not_load_is_bad_input(tmp_path, code, spec, message):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError) as raised:
        load_object(spec)
    assert message in str(raised.value)


def test_a_missing_extra_says_how_to_install_it():
    require_extra("json", package="arc-eval", extra="postgres")
    with pytest.raises(InputError, match=r'pip install "\./packages/arc-eval\[postgres\]"'):
        require_extra("not_installed_here", package="arc-eval", extra="postgres")
