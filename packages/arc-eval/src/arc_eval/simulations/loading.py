"""Reading a config and its scenarios, and checking them against each other and the tools."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from arc_eval.config.agent import AgentConfig, ToolConfig
from arc_eval.config.scenarios import Scenario, ScenarioFile
from arc_eval.config.suite import Suite
from arc_eval.runner.functions import load_check
from arc_eval.tools import PROFILES
from arc_eval.tools.base import Schema, ToolError
from arc_eval.tools.database import Database
from proving_ground_schema import InputError
from proving_ground_schema.errors import unknown
from proving_ground_schema.files import Document, read_yaml

Keys = tuple[str | int, ...]


def _chain(tool: ToolConfig | None, keys: Keys = ()) -> Iterator[tuple[ToolConfig, Keys]]:
    """Give a tool and each fallback behind it."""
    while tool:
        yield tool, keys
        tool, keys = tool.fallback, (*keys, "fallback")


def _check_args(file: Document, keys: Keys, tool: ToolConfig, args: Mapping[str, Any]) -> None:
    properties = PROFILES[tool.profile_name].parameters.definition["properties"]
    for name, value in args.items():
        if name not in properties:
            raise file.error((*keys, name), unknown("argument", name, properties))
        if objection := Schema(properties[name]).objection(value):
            raise file.error((*keys, name), objection)


def _check_tools(file: Document, agent: AgentConfig) -> None:
    names: set[str] = set()
    for index, first in enumerate(agent.tools):
        for tool, keys in _chain(first, ("tools", index)):
            place = (*keys, "profile" if tool.profile else "name")
            if tool is not first and tool.profile_name != first.profile_name:
                message = (
                    f'a fallback takes the same arguments: add "profile: {first.profile_name}"'
                )
                raise file.error(place, message)
            if tool.profile_name not in PROFILES:
                raise file.error(place, unknown("tool profile", tool.profile_name, PROFILES))
            if tool.name in names:
                raise file.error((*keys, "name"), f'another tool is named "{tool.name}"')
            names.add(tool.name)
            _check_args(file, (*keys, "fixed_args"), tool, tool.fixed_args)


def _check_calls(file: Document, keys: Keys, scenario: Scenario, agent: AgentConfig) -> None:
    """A check on a misspelt tool would never pass or, if it forbids the call, never fail."""
    tools = {tool.name: tool for tool in agent.tools}
    checks = scenario.checks
    for key, calls in (("calls", checks.calls), ("forbidden_calls", checks.forbidden_calls)):
        for index, call in enumerate(calls):
            place = (*keys, "checks", key, index)
            if call.tool not in tools:
                message = unknown("tool", call.tool, tools) if tools else "the agent has no tools"
                raise file.error((*place, "tool"), message)
            _check_args(file, (*place, "args"), tools[call.tool], call.args)
    reachable = [tool.name for first in agent.tools for tool, _ in _chain(first)]
    struck: set[tuple[str, int]] = set()
    for index, fault in enumerate(scenario.inject):
        place = (*keys, "inject", index)
        if fault.tool not in reachable:
            raise file.error((*place, "tool"), unknown("tool", fault.tool, reachable))
        if (fault.tool, fault.call) in struck:
            message = f'call {fault.call} of {fault.tool} has a fault already; give another "call"'
            raise file.error(place, message)
        struck.add((fault.tool, fault.call))


def _check_queries(file: Document, keys: Keys, scenario: Scenario) -> None:
    for index, state in enumerate(scenario.checks.state):
        with closing(Database()) as database:
            try:
                if database.writes({"sql": state.query}):
                    raise ToolError("permission", "a check must only read")
                database.execute(state.query)
            except ToolError as error:
                raise file.error((*keys, "state", index, "query"), str(error)) from None
    if scenario.checks.json_schema:
        try:
            Draft202012Validator.check_schema(scenario.checks.json_schema)
        except SchemaError as error:
            raise file.error((*keys, "json_schema", *error.path), error.message) from None


def _with_function_found(file: Document, keys: Keys, scenario: Scenario, folder: Path) -> Scenario:
    """Make a check's file absolute, so that a run does not depend on the current folder."""
    spec = scenario.checks.function
    if spec is None:
        return scenario
    if ".py:" in spec:
        spec = str(folder.resolve() / spec)
    try:
        load_check(spec)
    except InputError as error:
        raise file.error((*keys, "function"), str(error)) from None
    checks = scenario.checks.model_copy(update={"function": spec})
    return scenario.model_copy(update={"checks": checks})


def load_suite(config: str | Path) -> Suite:
    """Read an agent's config and its scenarios, or raise ``InputError`` at the first mistake."""
    agent_file = read_yaml(config)
    agent = agent_file.validate(AgentConfig)
    _check_tools(agent_file, agent)

    path = Path(config).parent / agent.scenarios
    if "\0" in agent.scenarios:
        raise agent_file.error(("scenarios",), "expected a file's path")
    try:
        file = read_yaml(path)
    except InputError as error:
        raise (agent_file.error(("scenarios",), str(error)) if not error.line else error) from None
    world = file.validate(ScenarioFile)

    scenarios: dict[str, Scenario] = {}
    for index, scenario in enumerate(world.scenarios):
        keys, checks = ("scenarios", index), ("scenarios", index, "checks")
        if scenario.name in scenarios:
            raise file.error((*keys, "name"), f'another scenario is named "{scenario.name}"')
        _check_calls(file, keys, scenario, agent)
        _check_queries(file, checks, scenario)
        scenarios[scenario.name] = _with_function_found(file, checks, scenario, path.parent)
    return Suite(
        agent=agent, yaml=agent_file.text, scenarios=list(scenarios.values()), faults=world.faults
    )
