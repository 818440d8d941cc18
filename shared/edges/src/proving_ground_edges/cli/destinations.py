"""Checking where results will go, before the work that makes them."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from proving_ground_schema import InputError


def check_outputs(inputs: Iterable[Path | None], **outputs: Path | None) -> None:
    """Refuse an output that cannot be written, or would replace an input or another output.

    Each keyword is a flag's name: ``episodes_out`` stands for ``--episodes-out``.
    """
    taken = {path.resolve(): "an input" for path in inputs if path}
    for name, path in outputs.items():
        if path is None or path.is_char_device() or path.is_fifo():
            continue
        flag, target = "--" + name.replace("_", "-"), path.resolve()
        if taken.setdefault(target, flag) != flag:
            raise InputError(f"{flag} would overwrite {taken[target]}", file=path)
        if target.is_dir():
            raise InputError(f"cannot be written: {flag} needs a file, not a folder", file=path)
        try:
            tempfile.TemporaryFile(dir=next(filter(Path.exists, target.parents))).close()
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", file=path) from None
