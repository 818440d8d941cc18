"""A weather and travel cost service. Its figures are invented and never change."""

from collections.abc import Mapping
from typing import Any

from arc_eval.tools.base import Schema, Tool, ToolError

# Degrees Celsius, the sky, and the cost of a day in US dollars.
CITIES = {
    "Berlin": (11.0, "overcast", 150),
    "Cairo": (33.0, "sunny", 70),
    "Chicago": (7.0, "windy", 210),
    "Lisbon": (23.0, "sunny", 130),
    "London": (13.0, "drizzly", 230),
    "Mumbai": (31.0, "humid", 60),
    "New York": (16.0, "clear", 290),
    "Paris": (18.0, "cloudy", 200),
    "San Francisco": (15.0, "foggy", 270),
    "Seattle": (9.0, "rainy", 220),
    "Sydney": (26.0, "clear", 190),
    "Tokyo": (21.0, "clear", 170),
}
PER_DOLLAR = {"USD": 1.0, "EUR": 0.92, "GBP": 0.79, "JPY": 151.0, "INR": 83.0}
_BY_FOLDED_NAME = {city.casefold(): city for city in CITIES}


class Weather(Tool):
    """Mostly fails by rate limit."""

    description = "Get the current weather in a city, and the cost of a day's travel there."
    parameters = Schema.of_object(
        {
            "city": {"type": "string", "description": "The city's name, such as Paris."},
            "units": {"type": "string", "enum": ["celsius", "fahrenheit"], "default": "celsius"},
            "currency": {"type": "string", "enum": list(PER_DOLLAR), "default": "USD"},
        },
        required=["city"],
        additionalProperties=False,
    )
    returns = Schema.of_object(
        {"temperature": {"type": "number"}, "daily_cost": {"type": "number"}},
        required=["city", "temperature", "units", "conditions", "daily_cost", "currency"],
    )
    latency = 0.8
    faults = (
        *("rate_limit",) * 5,
        *("timeout", "server_error", "outage", "expired_token"),
        *("empty", "partial", "malformed", "stale", "wrong_type", "injection"),
    )

    async def call(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """Look up a city. A country after a comma is ignored."""
        city = _BY_FOLDED_NAME.get(args["city"].partition(",")[0].strip().casefold())
        if city is None:
            raise ToolError("not_found", f"city not found: {args['city']}")
        celsius, conditions, dollars = CITIES[city]
        units, currency = args.get("units", "celsius"), args.get("currency", "USD")
        return {
            "city": city,
            "temperature": celsius if units == "celsius" else round(celsius * 1.8 + 32, 1),
            "units": units,
            "conditions": conditions,
            "daily_cost": round(dollars * PER_DOLLAR[currency], 2),
            "currency": currency,
        }
