"""The calls that were made, set against those that the task needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from arc_eval.records.log import ExpectedCall, RunLog
from arc_eval.records.trajectory import ToolCall
from arc_eval.transcript.calls import covers


@dataclass(slots=True)
class Comparison:
    """``wrong`` pairs a call with the expected one that it most nearly is."""

    met: list[tuple[ToolCall, ExpectedCall]] = field(default_factory=list)
    wrong: list[tuple[ToolCall, ExpectedCall]] = field(default_factory=list)
    unwanted: list[ToolCall] = field(default_factory=list)
    missing: list[ExpectedCall] = field(default_factory=list)


def differences(args: dict[str, Any], expected: ExpectedCall) -> list[str]:
    """Name the expected arguments that ``args`` lacks or gives otherwise."""
    return [key for key, value in expected.args.items() if not covers(args, {key: value})]


def subject(args: dict[str, Any]) -> str | None:
    """Name the argument that says which record a call is about, if one does."""
    return next((key for key in args if key == "id" or key.endswith(("_id", "Id"))), None)


def compare(calls: Sequence[ToolCall], log: RunLog) -> Comparison:
    """Match successful calls to expected ones: exact matches first, then the nearest."""
    result = Comparison()
    spare = [call for call in calls if call.succeeded]
    unmet = []
    for expected in log.expected_calls:
        exact = (c for c in spare if c.tool == expected.tool and covers(c.args, expected.args))
        if call := next(exact, None):
            spare.remove(call)
            result.met.append((call, expected))
        else:
            unmet.append(expected)

    def distance(call: ToolCall, expected: ExpectedCall) -> tuple[bool, int]:
        differing = differences(call.args, expected)
        return subject(expected.args) in differing, len(differing)

    pairs = [(c, e) for c in spare for e in unmet if c.tool == e.tool]
    for call, expected in sorted(pairs, key=lambda pair: distance(*pair)):
        if call in spare and expected in unmet:
            spare.remove(call)
            unmet.remove(expected)
            result.wrong.append((call, expected))
    result.missing = unmet
    if log.only_expected_writes:
        result.unwanted = [call for call in spare if call.writes]
    return result
