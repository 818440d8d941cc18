"""A made-up workload, for trying `replay` without a table. It measures no real model."""

from typing import NamedTuple

import numpy as np

from rl_commons.adapters.providers import Provider
from rl_commons.deployment.outcomes import Outcomes

BASELINE = "large"

_PROVIDERS = (
    Provider(name=BASELINE, input_price=5.0, output_price=15.0),
    Provider(name="medium", input_price=1.0, output_price=3.0),
    Provider(name="small", input_price=0.15, output_price=0.6),
)


class _Task(NamedTuple):
    words: str
    pass_rates: tuple[float, float, float]
    output_tokens: int


_TASKS = (
    _Task("draft friendly reply thank customer email greeting polite", (0.95, 0.94, 0.94), 180),
    _Task("summarise meeting notes briefly bullet points decisions", (0.92, 0.90, 0.89), 160),
    _Task("translate paragraph french german spanish idiom formal", (0.92, 0.88, 0.70), 150),
    _Task("debug python function traceback thread deadlock refactor", (0.88, 0.35, 0.25), 170),
    _Task("prove theorem integral bound induction lemma converges", (0.84, 0.25, 0.15), 150),
)
_FILLER = "please could you help with this for our team today as we need it soon and it matters"


def generated_outcomes(*, rows: int = 3000, seed: int = 0) -> Outcomes:
    """Prompts of five kinds, answered by the invented models large, medium and small."""
    generator = np.random.default_rng(seed)
    tasks = [_TASKS[kind] for kind in generator.integers(len(_TASKS), size=rows)]
    prompts = []
    for task in tasks:
        filler = generator.choice(_FILLER.split(), generator.integers(3, 30))
        prompts.append(" ".join([*generator.choice(task.words.split(), 5), *filler]))
    # One difficulty for all three, as a prompt that defeats a strong model defeats a weak one.
    passed = generator.random((rows, 1)) < [task.pass_rates for task in tasks]
    lengths = generator.poisson([[task.output_tokens] * len(_PROVIDERS) for task in tasks])
    return Outcomes(
        prompts=prompts,
        providers=_PROVIDERS,
        qualities=passed.astype(np.float64),
        output_tokens=lengths.astype(np.float64),
    )
