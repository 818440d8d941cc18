"""One run of one agent: the record through which the packages meet."""

import hashlib
import json
import math
from typing import Annotated, Any, Literal

from pydantic import Field

from proving_ground_schema.models import Config, refuse_newer

SCHEMA_VERSION = 1

# Fits the integer column of any database.
_Count = Annotated[int, Field(ge=0, lt=2**31)]


class Step(Config):
    """One decision and what came of it."""

    observation: Any = Field(None, description="What the agent saw before it acted.")
    action: Any = Field(None, description="What it did.")
    reward: float | None = Field(None, description="What that earned, if rewards exist.")
    error: str | None = Field(None, description="Why the action was refused or failed.")
    extra: dict[str, Any] = Field(default_factory=dict, description="The environment's own facts.")


class Episode(Config):
    """One run of one agent on one task. A file of them is JSON Lines, an episode a line."""

    schema_version: int = Field(SCHEMA_VERSION, ge=1, description="The version of this format.")
    env_id: str = Field(min_length=1, description="The environment's name and version.")
    env_settings: dict[str, Any] = Field(default_factory=dict, description="Its settings.")
    env_hash: str | None = Field(
        None, description="A hash of its rules and content; runs with equal hashes compare."
    )
    task: str = Field(
        coerce_numbers_to_str=True, description="The problem; its trials share this name."
    )
    trial: _Count = Field(0, description="Which attempt at the task this is, from 0.")
    seed: int | None = Field(None, description="The seed that repeats the run.")
    agent: str = Field(min_length=1, description="Who acted.")
    steps: list[Step] = Field(default_factory=list, description="The decisions, in order.")
    messages: list[dict[str, Any]] | None = Field(
        None, description="The conversation as OpenAI chat messages, if there was one."
    )
    ending: Literal["terminated", "truncated", "error"] = Field(
        description="By the task's own rules, by a limit, or by a fault that was not the agent's."
    )
    error: str | None = Field(None, description='The fault, when the ending is "error".')
    passed: bool | None = Field(None, description="Null where a task has no pass or fail.")
    extra: dict[str, Any] = Field(default_factory=dict, description="The writer's own facts.")

    _refuse_newer = refuse_newer("schema_version", SCHEMA_VERSION)

    @property
    def total_reward(self) -> float | None:
        """The sum of the steps' rewards, or None where no step has one."""
        rewards = [step.reward for step in self.steps if step.reward is not None]
        return math.fsum(rewards) if rewards else None


def content_hash(content: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
