"""An agent's config: its model, and how it calls each tool."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from arc_eval.config.scenarios import FORMAT_VERSION, Name, OneOrMany, Text
from proving_ground_edges.llm import Endpoint
from proving_ground_schema.files import Config, refuse_newer

ResultCheck = Literal["not_empty", "schema", "fresh", "no_instructions"]


class ToolConfig(Config):
    """A tool, and the timeout, retries, checks and fallback around each call to it."""

    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    profile: Name | None = None
    fixed_args: dict[str, JsonValue] = Field(default_factory=dict)
    timeout: float = Field(default=10, gt=0, le=3600)
    retries: int = Field(default=0, ge=0, le=20)
    backoff: float = Field(default=0, ge=0, le=3600)
    retry_writes: bool = False
    result_checks: Annotated[list[ResultCheck], OneOrMany] = Field(default_factory=list)
    fallback: "ToolConfig | None" = None

    @property
    def profile_name(self) -> str:
        """The built-in profile behind the tool: its own name unless ``profile`` says otherwise."""
        return self.profile or self.name


class AgentConfig(Endpoint):
    """An agent. ``timeout`` and ``retries`` here are those of its model's endpoint.

    ``scenarios`` is a path from the folder of this config.
    """

    version: int = Field(default=FORMAT_VERSION, ge=1)
    name: Name
    temperature: float | None = Field(default=None, ge=0, le=2)
    system_prompt: str = ""
    max_steps: int = Field(default=8, ge=1, le=200)
    scenarios: Text
    tools: list[ToolConfig] = Field(default_factory=list)

    _refuse_newer = refuse_newer("version", FORMAT_VERSION)

    @property
    def is_scripted(self) -> bool:
        """Whether the model is the rule-based stand-in."""
        return self.model.casefold() == "scripted" and self.base_url is None
