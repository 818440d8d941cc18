"""Parsed data that remembers where it came from, so that an error can name the line."""

import copy
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from proving_ground_schema.errors import InputError
from proving_ground_schema.files.causes import cause, choices
from proving_ground_schema.models import fold

T = TypeVar("T")
Keys = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    """The content of a YAML or JSON file, or of one line of JSON Lines."""

    data: Any
    file: str | None = None
    text: str = ""
    line_of: Callable[[Keys], int | None] = lambda keys: None

    def validate(self, model: type[T]) -> T:
        """The data as a `model`, which is any type that pydantic can check."""
        data = self.data
        while True:
            try:
                return _adapter(model).validate_python(data)  # type: ignore[no-any-return,arg-type]
            except ValidationError as invalid:
                faults = invalid.errors(include_url=False)
            data = copy.deepcopy(data) if data is self.data else data
            if not sum(_respell_choice(data, fault) for fault in faults):
                raise self._explain(faults) from None

    def error(self, keys: Keys, message: str) -> InputError:
        """An error about the value that `keys` lead to, such as ``("tools", 1, "name")``."""
        line = self.line_of(_follow(self.data, keys))
        return InputError(message, file=self.file, line=line, key=_dotted(keys))

    def _explain(self, faults: list[ErrorDetails]) -> InputError:
        fault = _most_telling(self.data, faults)
        keys = _follow(self.data, fault["loc"][:-1] if fault["type"] == "missing" else fault["loc"])
        at = [fault["ctx"]["at"]] if "at" in fault.get("ctx", {}) else []
        return InputError(
            cause(fault),
            file=self.file,
            line=self.line_of(_follow(self.data, [*keys, *at])),
            key=_dotted(keys if fault["type"] == "bad_key" else [*keys, *at]),
        )


def validate(data: object, model: type[T], *, source: str | None = None) -> T:
    """Check data that came from no file; an error names `source`, such as a flag."""
    return Document(data, source).validate(model)


@functools.lru_cache(maxsize=256)
def _adapter(model: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(model)


def _follow(data: Any, keys: Keys) -> list[Any]:
    """Those of `keys` that lead through `data`, spelt as they are there.

    pydantic's locations also name the members of unions, which the data does not hold.
    """
    found = []
    for key in keys:
        if isinstance(data, dict):
            alike = (written for written in data if fold(str(written)) == fold(str(key)))
            step = key if key in data else next(alike, None)
        else:
            inside = isinstance(data, list | tuple) and isinstance(key, int) and key < len(data)
            step = key if inside else None
        if step is not None:
            found.append(step)
            data = data[step]
    return found


def _dotted(keys: Keys) -> str | None:
    text = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return text.removeprefix(".") or None


def _most_telling(data: Any, faults: list[ErrorDetails]) -> ErrorDetails:
    """The first fault, or under a union the one from the member that came closest to fitting."""
    first = _follow(data, faults[0]["loc"])
    if len(first) == len(faults[0]["loc"]) or faults[0]["type"] == "missing":
        return faults[0]
    places = [(_follow(data, fault["loc"]), fault) for fault in faults[:50]]
    rivals = [(keys, fault) for keys, fault in places if keys[: len(first)] == first]
    return max(rivals, key=lambda rival: (len(rival[0]), not rival[1]["type"].endswith("_type")))[1]


def _respell_choice(data: Any, fault: ErrorDetails) -> bool:
    """Mend, in place, a choice that is wrong only in letter case."""
    written = fault["input"]
    keys = _follow(data, fault["loc"])
    if not isinstance(written, str) or not keys:
        return False
    meant = [choice for choice in choices(fault) if fold(choice) == fold(written)]
    parent = functools.reduce(lambda value, key: value[key], keys[:-1], data)
    if len(meant) != 1 or meant[0] == written or isinstance(parent, tuple):
        return False
    if fault["loc"][-1] == "[key]" and written in parent and meant[0] not in parent:
        items = [(meant[0] if key == written else key, value) for key, value in parent.items()]
        parent.clear()
        parent.update(items)
        return True
    if parent[keys[-1]] == written:
        parent[keys[-1]] = meant[0]
        return True
    return False
