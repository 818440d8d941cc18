"""A calculator with a real one's limits: 12 digits, and nothing beyond about 1.8e308."""

import ast
import math
import operator
from collections.abc import Mapping
from typing import Any

import simpleeval

from arc_eval.tools.base import Schema, Tool, ToolError

DIGITS = 12

_OPERATORS = {
    ast.Add: simpleeval.safe_add,
    ast.Sub: operator.sub,
    ast.Mult: simpleeval.safe_mult,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    # Floats throughout: a tower of integer powers would run for minutes, and % formats strings.
    ast.Mod: lambda a, b: float(a) % float(b),
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS = {
    "abs": abs,
    "round": lambda number, places=0: round(float(number), places),
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan")},
}


class Calculator(Tool):
    """Mostly fails by its own limits."""

    description = (
        f"Evaluate arithmetic to {DIGITS} significant digits. "
        f"It has + - * / // % ** and {', '.join(_FUNCTIONS)}, pi and e."
    )
    parameters = Schema.of_object(
        {"expression": {"type": "string", "maxLength": 500, "description": "Such as 2 * (3 + 4)."}},
        required=["expression"],
        additionalProperties=False,
    )
    returns = Schema.of_object({"result": {"type": "number"}}, required=["expression", "result"])
    latency = 0.2
    faults = ("timeout", "server_error", "server_error", "empty", "malformed", "wrong_type")

    async def call(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """Evaluate an expression, reading ^ as a power."""
        expression = args["expression"]
        evaluator = simpleeval.SimpleEval(_OPERATORS, _FUNCTIONS, {"pi": math.pi, "e": math.e})
        try:
            tree = ast.parse(expression.strip().replace("^", "**"), mode="eval")
            value = evaluator.eval(expression, previously_parsed=tree.body) + 0.0
        except OverflowError:
            value = math.inf
        except (
            simpleeval.InvalidExpression,
            ArithmeticError,
            LookupError,
            MemoryError,
            RecursionError,
            SyntaxError,
            TypeError,
            ValueError,
        ) as error:
            raise ToolError("invalid_arguments", f"invalid expression: {error}") from error
        if not isinstance(value, float):
            raise ToolError("invalid_arguments", "invalid expression: not a real number")
        if not math.isfinite(value):
            raise ToolError("overflow", "overflow: the result is too large")
        return {"expression": expression, "result": float(f"{value:.{DIGITS}g}")}
