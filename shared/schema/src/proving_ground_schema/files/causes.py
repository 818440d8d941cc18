"""pydantic's faults, put in the words of someone who edits the file."""

import re

from pydantic_core import ErrorDetails

from proving_ground_schema.errors import quote, unknown

_EXPECTED = {
    "greater_than": "a number above {gt}",
    "greater_than_equal": "{ge} or more",
    "less_than": "a number below {lt}",
    "less_than_equal": "{le} or less",
    "finite_number": "a finite number",
    "literal_error": "{expected}",
    "enum": "{expected}",
    "string_type": "text",
    "string_too_short": "text of {min_length} or more characters",
    "string_pattern_mismatch": "text that matches {pattern}",
    "too_short": "{min_length} or more entries",
    "too_long": "at most {max_length} entries",
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    **dict.fromkeys(["list_type", "tuple_type", "set_type", "frozen_set_type"], "a list"),
    **dict.fromkeys(["dict_type", "model_type", "model_attributes_type"], "keys with values"),
}


def cause(fault: ErrorDetails) -> str:
    """What is wrong, without where."""
    kind, got = fault["type"], fault["input"]
    context = {name: _plain(value) for name, value in fault.get("ctx", {}).items()}
    if kind == "missing":
        last = fault["loc"][-1]
        return f'missing key "{last}"' if isinstance(last, str) else "too few entries"
    if kind == "extra_forbidden":
        return "unknown key"
    if isinstance(got, str) and (valid := choices(fault)):
        return unknown("key" if fault["loc"][-1:] == ("[key]",) else "value", got, valid)
    if kind in _EXPECTED:
        return f"expected {_EXPECTED[kind].format(**context)}, got {_shown(got)}{_hint(kind, got)}"
    message = fault["msg"].removeprefix("Value error, ")
    return message if kind == "value_error" else message[:1].lower() + message[1:]


def choices(fault: ErrorDetails) -> list[str]:
    """The valid words, if the fault is that of a word outside a fixed set."""
    if fault["type"] not in {"literal_error", "enum"}:
        return []
    return re.findall(r"'([^']*)'", fault["ctx"]["expected"])


def _plain(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _shown(value: object) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if isinstance(value, dict):
        return "keys with values" if value else "no keys"
    return str(value).lower()[:60]


def _hint(kind: str, got: object) -> str:
    if kind == "string_type" and isinstance(got, int | float):
        return "; put it in quotes"
    if kind == "float_parsing" and re.fullmatch(r"-?\d+,\d+", str(got)):
        return "; write decimals with a point"
    return ""
