"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

AGENT_HELP = "random, blind, baseline, expert, or your own module:object or file.py:object."

PackOption = Annotated[
    Path | None, typer.Option("--pack", metavar="FILE", help="A pack to play instead of a level.")
]
