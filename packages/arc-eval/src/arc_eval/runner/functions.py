"""A user's own check. What it prints goes to stderr, and it cannot end the command."""

import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache

import numpy as np

from arc_eval.transcript.turns import Message
from proving_ground_edges.cli import load_object
from proving_ground_schema import InputError

Check = Callable[[str, list[Message]], object]


class CheckError(Exception):
    """A check could not be carried out, which is not the agent's fault."""


@cache
def load_check(spec: str) -> Check:
    """Find a check, or raise ``InputError`` if it cannot be called as one."""
    with redirect_stdout(sys.stderr):
        function = load_object(spec)
    if not callable(function):
        raise InputError("is not a function", file=spec)
    if inspect.iscoroutinefunction(function):
        raise InputError("is async; a check must be a plain function", file=spec)
    try:
        inspect.signature(function).bind("", [])
    except (TypeError, ValueError):
        raise InputError(
            "must take two arguments: the answer and the messages", file=spec
        ) from None
    return function  # type: ignore[no-any-return]


def call_check(spec: str, answer: str, messages: list[Message]) -> bool:
    """Give a check's verdict, or raise ``CheckError``."""
    try:
        with redirect_stdout(sys.stderr):
            verdict = load_check(spec)(answer, messages)
    except AssertionError:
        return False
    except (Exception, SystemExit) as error:
        raise CheckError(f"the check {spec} raised {type(error).__name__}: {error}") from error
    if not isinstance(verdict, bool | np.bool_):
        raise CheckError(f"the check {spec} must return True or False, not {verdict!r}")
    return bool(verdict)
