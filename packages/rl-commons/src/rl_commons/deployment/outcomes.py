"""A table of how every model did on every prompt, joined with their prices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from proving_ground_schema import InputError
from proving_ground_schema.errors import nearest, quote, unknown
from proving_ground_schema.files import Table, fold, read_table
from rl_commons.adapters.providers import Provider
from rl_commons.adapters.providers.request import CHARACTERS_PER_TOKEN
from rl_commons.adapters.providers.settings import MAX_PRICE, MAX_PROVIDERS
from rl_commons.checkpoints import FilePath
from rl_commons.core.values import LARGEST, Floats

_QUALITY, _LENGTH = "correct", "out_chars"
_INPUT_PRICE, _OUTPUT_PRICE = "usd_per_million_input_tokens", "usd_per_million_output_tokens"


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcomes:
    """Recorded outcomes. The arrays have a row for each prompt and a column for each provider.

    Attributes:
        prompts: What was asked.
        providers: The models, with their prices.
        qualities: From 0 to 1.
        output_tokens: The lengths of the answers.
    """

    prompts: Sequence[str]
    providers: Sequence[Provider]
    qualities: Floats
    output_tokens: Floats

    def __post_init__(self) -> None:
        shape = len(self.prompts), len(self.providers)
        for name, high in ("qualities", 1), ("output_tokens", LARGEST):
            values = np.array(getattr(self, name), dtype=np.float64)
            if values.shape != shape or not values.size:
                raise ValueError(f"{name}: expected shape {shape}, not empty; got {values.shape}")
            if not ((values >= 0) & (values <= high)).all():
                raise ValueError(f"{name}: expected numbers from 0 to {high:g}")
            object.__setattr__(self, name, values)

    def costs(self) -> Floats:
        """What each answer cost, in the currency of the prices."""
        inputs = np.array([[len(prompt) / CHARACTERS_PER_TOKEN] for prompt in self.prompts])
        input_prices = np.array([provider.input_price for provider in self.providers])
        output_prices = np.array([provider.output_price for provider in self.providers])
        costs: Floats = (inputs * input_prices + self.output_tokens * output_prices) / 1e6
        return costs


def read_outcomes(path: FilePath, *, prices: FilePath) -> Outcomes:
    """Read a table of outcomes and one of prices. Any other column, such as a subject, is ignored.

    Raises:
        InputError: A file cannot be used; it names the file, the place and the cause.
    """
    table = read_table(path, required=["prompt"])
    qualities, lengths = _model_columns(table)
    models = [_model_of(column) for column in qualities.values()]
    output_tokens = np.ones((len(table), len(models)))
    if lengths:
        characters = [table.numbers(lengths[key], low=0, high=LARGEST) for key in qualities]
        output_tokens = np.column_stack(characters) / CHARACTERS_PER_TOKEN
    # The line endings that a file was saved with must not change what a prompt costs.
    prompts = [text.replace("\r\n", "\n") for text in table.texts("prompt")]
    if not any(prompts):
        raise table.error(None, "prompt", "the column is empty")
    return Outcomes(
        prompts=prompts,
        providers=_read_prices(prices, models),
        qualities=np.column_stack([table.numbers(c, low=0, high=1) for c in qualities.values()]),
        output_tokens=output_tokens,
    )


def _model_of(column: str) -> str:
    return column.partition(":")[2].strip()


def _model_columns(table: Table) -> tuple[dict[str, str], dict[str, str]]:
    """The columns of quality and those of length, each by its model's folded name."""
    found: dict[str, dict[str, str]] = {_QUALITY: {}, _LENGTH: {}}
    for column in table.columns:
        prefix, colon, _ = column.partition(":")
        if not colon:
            continue
        if (columns := found.get(fold(prefix))) is not None:
            if not (model := fold(_model_of(column))) or model in columns:
                raise table.error(None, column, "needs a model's name that no other column has")
            columns[model] = column
        elif nearest(prefix, found):
            # Passing over it would silently drop a model or its output cost.
            raise table.error(None, column, unknown("kind of column", prefix, found))

    qualities, lengths = found[_QUALITY], found[_LENGTH]
    if not 2 <= len(qualities) <= MAX_PROVIDERS:
        message = f'expected 2 to {MAX_PROVIDERS} columns named "{_QUALITY}:MODEL"'
        raise table.error(None, None, f"{message}, found {len(qualities)}")
    for prefix, have, want in (_QUALITY, qualities, lengths), (_LENGTH, lengths, qualities):
        if lengths and (lone := [column for key, column in want.items() if key not in have]):
            missing = quote(f"{prefix}:{_model_of(lone[0])}")
            raise table.error(None, lone[0], f"has no column {missing} to go with it")
    # Sorted, so that the order of the columns cannot change a seeded run.
    return dict(sorted(qualities.items())), lengths


def _read_prices(path: FilePath, models: Sequence[str]) -> list[Provider]:
    table = read_table(path, required=["model", _INPUT_PRICE, _OUTPUT_PRICE])
    names = table.texts("model")
    prices = np.column_stack(
        [table.numbers(column, low=0, high=MAX_PRICE) for column in (_INPUT_PRICE, _OUTPUT_PRICE)]
    )
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if not name:
            raise table.error(row, "model", "expected a name, got nothing")
        first = rows.setdefault(fold(name), row)
        if (prices[first] != prices[row]).any():
            message = f"{quote(name)} has other prices on line {table.lines[first]}"
            raise table.error(row, "model", message)

    providers = []
    for model in models:
        if fold(model) not in rows:
            match = nearest(model, set(names) - set(models))
            advice = f"is {quote(match)} meant to be it?" if match else "add a row for it"
            raise InputError(f"no price for model {quote(model)}; {advice}", file=path)
        input_price, output_price = prices[rows[fold(model)]]
        providers.append(Provider(name=model, input_price=input_price, output_price=output_price))
    return providers
