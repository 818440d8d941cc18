"""The built-in tool profiles."""

from collections.abc import Mapping

from arc_eval.tools.base import Tool
from arc_eval.tools.calculator import Calculator
from arc_eval.tools.database import Database
from arc_eval.tools.weather import Weather

PROFILES: Mapping[str, type[Tool]] = {
    "weather": Weather,
    "database": Database,
    "calculator": Calculator,
}
