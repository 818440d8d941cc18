"""An agent's tools for one run, as its config presents them to the model."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

from arc_eval.config.agent import ToolConfig
from arc_eval.records.log import Attempt, CallLog
from arc_eval.tools import PROFILES
from arc_eval.tools.base import Schema, Tool, ToolError
from arc_eval.tools.injection import FaultyLink
from arc_eval.tools.policy import call_with_policy
from arc_eval.transcript.calls import parse_arguments


def _definition(config: ToolConfig) -> dict[str, Any]:
    profile = PROFILES[config.profile_name]
    schema = profile.parameters.definition
    parameters = {
        **schema,
        "properties": {k: v for k, v in schema["properties"].items() if k not in config.fixed_args},
        "required": [name for name in schema["required"] if name not in config.fixed_args],
    }
    function = {"name": config.name, "description": profile.description, "parameters": parameters}
    return {"type": "function", "function": function}


@lru_cache(maxsize=256)
def _objection(parameters: Schema, args: str) -> str | None:
    """Trials repeat the same calls, and validating them is a tenth of a scripted run."""
    return parameters.objection(json.loads(args))


class Toolbox:
    """Answers the model's calls. Tools of one profile, fallbacks included, share its state."""

    def __init__(self, configs: Sequence[ToolConfig], link: FaultyLink) -> None:
        self.definitions = [_definition(config) for config in configs]
        self.log: list[CallLog] = []
        self._configs = {config.name: config for config in configs}
        self._link = link
        self._open: dict[str, Tool] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for tool in self._open.values():
            tool.close()

    def tool(self, profile: str) -> Tool:
        """Give this run's instance of a profile."""
        if profile not in self._open:
            self._open[profile] = PROFILES[profile]()
        return self._open[profile]

    async def _wait(self, seconds: float) -> None:
        self._link.clock.advance(seconds)

    async def call(self, name: str, arguments: str) -> str:
        """Make a call as the model wrote it, and give the text that the model gets back."""
        config = self._configs.get(name)
        if config is None:
            self.log.append(CallLog())
            return f"Error: unknown tool {name}; the tools are {', '.join(self._configs) or 'none'}"
        tool = self.tool(config.profile_name)
        attempts: list[Attempt] = []
        given, fixed, writes = parse_arguments(arguments), config.fixed_args, False

        async def attempt(used: ToolConfig) -> str:
            nonlocal fixed  # The log keeps those of the last try, which may be a fallback's.
            fixed = config.fixed_args | used.fixed_args
            return await self._link.attempt(tool, used, args | fixed, attempts)

        try:
            if given is None:
                raise ToolError("invalid_arguments", "invalid arguments: expected a JSON object")
            args = given | fixed
            if objection := _objection(tool.parameters, json.dumps(args)):
                raise ToolError("invalid_arguments", f"invalid arguments: {objection}")
            writes = tool.writes(args)
            text = await call_with_policy(config, attempt, self._wait, writes=writes)
        except ToolError as error:
            text = f"Error: {error}"
        self.log.append(CallLog(fixed_args=fixed, writes=writes, attempts=attempts))
        return text
