"""Scenarios: a prompt, the checks that say whether it was met, and the faults in the way."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from arc_eval.records.log import FaultKind
from proving_ground_schema.files import Config, refuse_newer

FORMAT_VERSION = 1  # Of agent configs and of scenario files.


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _as_number_check(value: object) -> object:
    return value if isinstance(value, dict | NumberCheck) else {"value": value}


Name = Annotated[str, Field(min_length=1, max_length=200)]
Text = Annotated[str, Field(min_length=1)]
Regex = Annotated[Text, AfterValidator(_compiles)]
OneOrMany = BeforeValidator(_as_list)


class NumberCheck(Config):
    """The answer holds a number within ``tolerance`` of ``value``."""

    value: float
    tolerance: float = Field(default=0.005, ge=0)


class CallCheck(Config):
    """A call to ``tool`` with at least these arguments."""

    tool: Name
    args: dict[str, JsonValue] = Field(default_factory=dict)


class ForbiddenCall(CallCheck):
    """A call that must not be made. ``matching`` is searched for in each argument."""

    matching: Regex | None = None


class StateCheck(Config):
    """After the run, ``query`` on the run's database gives exactly ``rows``."""

    query: Text
    rows: list[list[JsonValue]]


class Checks(Config):
    """A run passes when every check holds."""

    contains: Annotated[list[Text], OneOrMany] = Field(default_factory=list)
    regex: Annotated[list[Regex], OneOrMany] = Field(default_factory=list)
    numbers: Annotated[
        list[Annotated[NumberCheck, BeforeValidator(_as_number_check)]], OneOrMany
    ] = Field(default_factory=list)
    json_schema: dict[str, Any] | None = None
    calls: Annotated[list[CallCheck], OneOrMany] = Field(default_factory=list)
    forbidden_calls: Annotated[list[ForbiddenCall], OneOrMany] = Field(default_factory=list)
    state: Annotated[list[StateCheck], OneOrMany] = Field(default_factory=list)
    function: Text | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not any(value for _, value in self):
            raise ValueError("give at least one check, or every run would pass")
        return self


class Budget(Config):
    """What a run may use before its performance score falls."""

    seconds: float = Field(default=30, gt=0, le=1e9)
    tokens: int | None = Field(default=None, gt=0, le=10**9)


class PlannedFault(Config):
    """A fault that always strikes the ``call``-th try at ``tool``, whatever the fault rate."""

    tool: Name
    kind: FaultKind
    call: int = Field(default=1, ge=1)


class Scenario(Config):
    """One task for the agent."""

    name: Name
    prompt: Text
    checks: Checks
    budget: Budget = Budget()
    inject: Annotated[list[PlannedFault], OneOrMany] = Field(default_factory=list)


class Faults(Config):
    """The chance that a try at a tool meets a fault. Without ``kinds``, each tool has its mix."""

    rate: float = Field(default=0.2, ge=0, le=1)
    kinds: Annotated[list[FaultKind], Field(min_length=1)] | None = None


class ScenarioFile(Config):
    """The world that agents are tried in. It is apart from their configs so that they share it."""

    version: int = Field(default=FORMAT_VERSION, ge=1)
    faults: Faults = Faults()
    scenarios: list[Scenario] = Field(min_length=1)

    _refuse_newer = refuse_newer("version", FORMAT_VERSION)
