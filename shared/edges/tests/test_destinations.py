from pathlib import Path

import pytest

from proving_ground_edges.cli import check_outputs
from proving_ground_schema import InputError


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("link", "link: --episodes-out would overwrite an input"),
        ("new/out.csv", "new/out.csv: --episodes-out would overwrite --out"),
        (".", ".: cannot be written: --episodes-out needs a file, not a folder"),
        ("game.yaml/inside", "game.yaml/inside: cannot be written: Not a directory"),
    ],
)
def test_a_bad_destination_is_refused_and_nothing_is_made(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    Path("game.yaml").touch()
    Path("link").symlink_to("game.yaml")
    with pytest.raises(InputError) as raised:
        check_outputs([Path("game.yaml"), None], out=Path("new/out.csv"), episodes_out=Path(name))
    assert str(raised.value) == message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["game.yaml", "link"]
