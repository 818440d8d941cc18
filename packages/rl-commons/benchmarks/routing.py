"""The manual's table of savings: `python routing.py FOLDER [SHUFFLES]`.

FOLDER holds mmlu.csv.gz, mmlu_pro.csv.gz, gsm8k.csv.gz and prices.csv.
"""

import dataclasses
import sys
from pathlib import Path

from proving_ground_edges.cli import format_estimate
from rl_commons.deployment import Outcomes, read_outcomes, replay

SEED = 7


def held_back(outcomes: Outcomes) -> Outcomes:
    """Every third row. The selector's constants were tuned on the others."""
    return dataclasses.replace(
        outcomes,
        prompts=outcomes.prompts[::3],
        qualities=outcomes.qualities[::3],
        output_tokens=outcomes.output_tokens[::3],
    )


def report(name: str, outcomes: Outcomes, shuffles: int, modes: list[bool]) -> None:
    qualities = outcomes.qualities.mean(axis=0)
    for floor in 0.9, 0.95:
        cells = [name, f"{floor:.2f}"]
        for told in modes:
            result = replay(
                outcomes,
                baseline=outcomes.providers[qualities.argmax()].name,
                baseline_quality=qualities.max() if told else None,
                floor=floor,
                shuffles=shuffles,
                seed=SEED,
            )
            cells += [format_estimate(result.cost_cut, digits=1, percent=True), result.floor_met]
        cells += [f"{plan.cost_cut:.1%}" for plan in (result.best_fixed_mix, result.oracle)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(folder: str, shuffles: str = "40") -> None:
    tables = {
        name: read_outcomes(Path(folder, f"{name}.csv.gz"), prices=Path(folder, "prices.csv"))
        for name in ("mmlu", "mmlu_pro", "gsm8k")
    }
    print("table, floor, cut and floor met (given), the same (estimated), fixed mix, oracle")
    for name, outcomes in tables.items():
        report(name, outcomes, int(shuffles), [True, False])
    print("On held-back rows: table, floor, cut and floor met (given), fixed mix, oracle")
    for name in "mmlu", "mmlu_pro":
        report(name, held_back(tables[name]), int(shuffles), [True])


if __name__ == "__main__":
    main(*sys.argv[1:])
