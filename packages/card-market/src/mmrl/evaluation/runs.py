"""One evaluation: several policies on the same deals, beside the optimum."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from mmrl.config import ConfigSource, GameConfig, load_config
from mmrl.evaluation import MAX_EPISODES, REPORT_VERSION
from mmrl.evaluation.games import play_games, to_episode
from mmrl.evaluation.metrics import Result, Totals, score, total_game
from mmrl.policies.base import Policy
from mmrl.policies.loading import as_policy, make_policy
from mmrl.policies.optimal import Optimal
from mmrl.solver.optimum import solve
from proving_ground_schema import Episode, InputError
from proving_ground_schema.files import Config, validate

Policies: TypeAlias = str | Iterable[str] | Mapping[str, Any]


class _Size(Config):
    episodes: int = Field(ge=1, le=MAX_EPISODES)
    seed: int = Field(ge=0, lt=2**63)


class Evaluation(BaseModel):
    """What `mmrl evaluate --json` prints.

    Attributes:
        version: The version of this format.
        optimum: The best expected return of the game, as computed by `solve`.
        optimum_error: Its estimated error.
        episodes: The games that each policy played.
        seed: The seed of their deals.
        results: One for each policy, in the order given.
        config: The game's settings.
    """

    model_config = ConfigDict(frozen=True)

    version: int = REPORT_VERSION
    optimum: float
    optimum_error: float
    episodes: int
    seed: int
    results: list[Result]
    config: GameConfig


def evaluate(
    policies: Policies,
    config: ConfigSource | None = None,
    *,
    preset: str | None = None,
    episodes: int = 2000,
    seed: int = 0,
    on_episode: Callable[[Episode], object] | None = None,
) -> Evaluation:
    """Play each policy on the same deals, and score it against the optimum.

    Args:
        policies: Names, as for `make_policy`; or a mapping from a label to a name or a policy.
        config: The game's settings, as for `load_config`.
        preset: The name of a shipped game, in place of `config`.
        episodes: The games that each policy plays.
        seed: Fixes the deals and the `rng` that policies are given.
        on_episode: Called with the record of each game.

    Raises:
        InputError: A setting is out of range, or a policy fails or returns no action.
    """
    game = load_config(config, preset=preset)
    *_, evaluation = evaluate_in_turn(policies, game, episodes, seed, on_episode)
    return evaluation


def evaluate_in_turn(
    policies: Policies,
    game: GameConfig,
    episodes: int,
    seed: int,
    on_episode: Callable[[Episode], object] | None = None,
    on_progress: Callable[[float], object] | None = None,
) -> Iterator[Evaluation]:
    """Yield the evaluation so far as each policy finishes.

    After each game, `on_progress` is given the share of the whole run that it was.
    """
    size = validate({"episodes": episodes, "seed": seed}, _Size)
    players = _load_players(policies, game)
    solution = solve(game)
    reference = make_policy("optimal", game)
    # A listed `optimal` is the reference itself, so it is played only once.
    same = (n for n, p in players.items() if type(p) is Optimal and p.config == game)
    listed = next(same, None)
    all_games = size.episodes * (len(players) + (listed is None))

    def play(name: str, policy: Policy, *, record: bool) -> Totals:
        totals = np.empty((size.episodes, len(Totals._fields)))
        for number, logs in enumerate(play_games(name, policy, game, size.seed, size.episodes)):
            totals[number] = total_game(logs)
            if record and on_episode:
                on_episode(to_episode(name, game, size.seed, number, logs))
            if on_progress:
                on_progress(1 / all_games)
        return Totals(*totals.T)

    # Put off until it is needed, so that a faulty first policy fails at once.
    best = cache(partial(play, listed or "optimal", reference, record=listed is not None))
    results: list[Result] = []
    for name, player in players.items():
        totals = best() if name == listed else play(name, player, record=True)
        yardstick = best().expected_pnl if solution.optimum > solution.error else None
        results.append(score(name, totals, yardstick))
        yield Evaluation(
            optimum=solution.optimum,
            optimum_error=solution.error,
            results=results,
            config=game,
            **size.model_dump(),
        )


def _load_players(policies: Policies, game: GameConfig) -> dict[str, Policy]:
    if not isinstance(policies, Mapping):
        names = [policies] if isinstance(policies, str) else list(policies)
        if not all(isinstance(name, str) for name in names):
            raise InputError('give each policy object a label, as in {"mine": policy}')
        policies = {name: name for name in names}
    if not policies:
        raise InputError("name at least one policy")
    return {
        label: make_policy(given, game) if isinstance(given, str) else as_policy(given, label, game)
        for label, given in policies.items()
    }
