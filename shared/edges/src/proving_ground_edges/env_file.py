"""The `.env` file in the current folder, which holds settings and keys."""

import contextlib
import os
from collections.abc import Iterator

from dotenv import dotenv_values

from proving_ground_schema import InputError

ENV_FILE = ".env"
ENCODING = "utf-8-sig"


@contextlib.contextmanager
def reading_env_file() -> Iterator[None]:
    """Name the file in the error when it cannot be decoded."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save the file as UTF-8", file=ENV_FILE) from None


def variable(name: str) -> str | None:
    """A variable's value in the environment, or else in the file."""
    with reading_env_file():
        return os.environ.get(name) or dotenv_values(ENV_FILE, encoding=ENCODING).get(name)
