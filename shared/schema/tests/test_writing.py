import csv
import gzip
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from proving_ground_schema import InputError
from proving_ground_schema.files import atomic_write, write_csv, write_text


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.csv"
    write_text(path, "old")

    def rows():
        yield ["first"]
        raise RuntimeError

    with pytest.raises(RuntimeError):
        write_csv(path, ["a"], rows())
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_kill_during_a_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result"
    write_text(path, "old")
    program = (
        "import os, sys; from proving_ground_schema.files import atomic_write\n"
        "with atomic_write(sys.argv[1]) as f: f.write(b'new'); f.flush(); os.kill(os.getpid(), 9)"
    )
    assert (
        subprocess.run([sys.executable, "-c", program, path], check=False).returncode
        == -signal.SIGKILL
    )
    assert path.read_text() == "old"


def test_rewriting_keeps_the_link_and_the_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        write_text(pipe, "through")
    assert (received.result(), pipe.is_fifo()) == ("through", True)


def test_folders_are_made_and_gz_is_gzipped(tmp_path):
    path = tmp_path / "a" / "b" / "é.csv.gz"
    write_csv(path, ["x"], [[1]])
    assert gzip.decompress(path.read_bytes()) == b"x\r\n1\r\n"


@pytest.mark.parametrize("name", ["folder", "file/inside"])
def test_a_place_that_cannot_be_written_is_named_before_any_work(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with (
        pytest.raises(InputError, match=f"{name}: cannot be written"),
        atomic_write(tmp_path / name),
    ):
        pytest.fail("the block ran")


def test_text_in_a_table_cannot_become_a_formula(tmp_path):
    write_csv(tmp_path / "t.csv", ["=h"], [["=1+1"], ["\t@x"], ["-a"], [-1.5], ["plain"], [None]])
    cells = [row[0] for row in csv.reader((tmp_path / "t.csv").read_text().splitlines())]
    assert cells == ["'=h", "'=1+1", "'\t@x", "'-a", "-1.5", "plain", ""]
