"""What a user tells the selector: providers, prices and the goal."""

from typing import Self

from pydantic import Field, model_validator

from proving_ground_schema.errors import quote, unknown
from proving_ground_schema.files import Config

MAX_PROVIDERS = 200
MAX_PRICE = 1e6


class Provider(Config):
    """A model that can serve requests.

    Attributes:
        name: What decisions call it.
        input_price: The price of a million input tokens, in any one currency.
        output_price: The price of a million output tokens.
    """

    name: str = Field(min_length=1)
    input_price: float = Field(ge=0, le=MAX_PRICE)
    output_price: float = Field(ge=0, le=MAX_PRICE)


class Weights(Config):
    """A goal with no floor: maximise weighted quality, less weighted cost and latency.

    Attributes:
        quality: The worth of a quality of 1.
        cost: The harm of spending what the baseline spends on an average request.
        latency: The harm of one second.
    """

    quality: float = Field(default=1.0, ge=0, le=1e6)
    cost: float = Field(default=0.0, ge=0, le=1e6)
    latency: float = Field(default=0.0, ge=0, le=1e6)

    @model_validator(mode="after")
    def _check_any(self) -> Self:
        if not (self.quality or self.cost or self.latency):
            raise ValueError("at least one weight must be above 0")
        return self


class SelectorSettings(Config):
    """The arguments of `ProviderSelector`, which explains them."""

    providers: tuple[Provider, ...] = Field(min_length=1, max_length=MAX_PROVIDERS)
    baseline: str
    floor: float | None = Field(gt=0, le=1)
    weights: Weights | None
    baseline_quality: float | None = Field(gt=0, le=1)
    epsilon: float = Field(ge=0, le=1)
    max_pending: int = Field(ge=1, le=1_000_000)
    seed: int | None = Field(ge=0)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        names = [provider.name for provider in self.providers]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"provider {quote(name)} is given twice")
        if self.baseline not in names:
            raise ValueError(unknown("baseline", self.baseline, names))
        if (self.floor is None) == (self.weights is None):
            raise ValueError("give either a floor or weights")
        if self.floor is None and self.baseline_quality is not None:
            raise ValueError("baseline_quality serves only a floor; weights do not use it")
        return self
