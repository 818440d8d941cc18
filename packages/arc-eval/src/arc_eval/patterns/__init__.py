"""The catalogue of failure patterns, and the causes by which analysis arrives at them."""

from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from arc_eval.records.log import FaultKind
from proving_ground_schema.files import Config, load_yaml

Category = Literal[
    "data",
    "infrastructure",
    "logic",
    "navigation",
    "security",
    "auth",
    "calculation",
    "multi_agent",
    "temporal",
]


class Pattern(Config):
    """A known way for agents to fail."""

    id: str
    category: Category
    name: str
    severity: Literal["low", "medium", "high", "critical"]
    description: str
    trigger: str
    signs: list[str] = Field(min_length=1)
    remedies: list[str] = Field(min_length=1)
    injected_by: list[FaultKind] = Field(default_factory=list)
    detected: bool = False


class _Catalogue(Config):
    version: Literal[1]
    patterns: list[Pattern]


class _Advice(Config):
    version: Literal[1]
    advice: dict[str, str]


@cache
def patterns() -> dict[str, Pattern]:
    """Give every pattern by its id."""
    catalogue = load_yaml(Path(__file__).with_name("patterns.yaml"), _Catalogue)
    return {pattern.id: pattern for pattern in catalogue.patterns}


@cache
def advice() -> dict[str, str]:
    """Give what to do about each cause that calls for more than its pattern's remedies."""
    return load_yaml(Path(__file__).with_name("advice.yaml"), _Advice).advice
