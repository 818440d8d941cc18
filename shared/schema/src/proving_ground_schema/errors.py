"""The error for a user's mistake, as opposed to a failure of the run."""

import difflib
import os
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. It prints as ``file:line: key: message``.

    Attributes:
        message: The cause and, where it is known, the remedy.
        file: The file, flag or variable that holds the mistake.
        line: Its line in that file, counted from 1.
        key: Its key or column, such as ``tools[1].timeout``.
    """

    def __init__(
        self,
        message: str,
        *,
        file: str | os.PathLike[str] | None = None,
        line: int | None = None,
        key: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = None if file is None else os.fspath(file)
        self.line = line
        self.key = key

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return ": ".join(part for part in (place, self.key, self.message) if part)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    by_fold = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word[:100].casefold(), by_fold, n=1)
    return by_fold[close[0]] if close else None


def unknown(what: str, word: str, choices: Iterable[str]) -> str:
    """Say that `word` is no valid `what`, and give the nearest choice or else the list."""
    valid = list(choices)
    if match := nearest(word, valid):
        advice = f'did you mean "{match}"?'
    else:
        advice = "expected one of " + ", ".join(valid[:20]) + (", ..." if valid[20:] else "")
    return f"unknown {what} {quote(word)}; {advice}"


def quote(text: str) -> str:
    """A user's text, quoted and cut to fit in a one-line message."""
    line = text[:61].replace("\n", "\\n").replace("\r", "\\r")
    return f'"{line}"' if len(line) <= 60 else f'"{line[:57]}..."'
