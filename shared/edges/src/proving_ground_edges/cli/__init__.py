"""What the four commands have in common."""

from proving_ground_edges.cli.app import GateFailed, JsonFlag, Seed, make_app
from proving_ground_edges.cli.destinations import check_outputs
from proving_ground_edges.cli.imports import load_object, require_extra, user_code_error
from proving_ground_edges.cli.output import (
    format_estimate,
    note,
    print_json,
    print_table,
    progress,
    say,
)

__all__ = [
    "GateFailed",
    "JsonFlag",
    "Seed",
    "check_outputs",
    "format_estimate",
    "load_object",
    "make_app",
    "note",
    "print_json",
    "print_table",
    "progress",
    "require_extra",
    "say",
    "user_code_error",
]
