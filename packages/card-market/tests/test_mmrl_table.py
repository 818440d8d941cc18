"""Simulated play against the figures, with standard errors, of a separate prototype."""

from functools import cache

import numpy as np
import pytest
from mmrl_games import play, standard_error

import mmrl
from mmrl.config import PRESETS
from proving_ground_schema import Estimate

GAMES = {name: mmrl.load_config(preset=name) for name in PRESETS}
GAMES["impact off"] = GAMES["default"].replace(flags={"enable_impact": False})


@cache
def results(game):
    policies = {"optimal": "optimal"}
    if game in {"default", "impact off", "tight", "informed"}:
        policies |= {"random": "random", "level0": "level0"}
    if game == "informed":
        policies["trusting"] = mmrl.make_policy("optimal", preset="default")
    evaluation = mmrl.evaluate(policies, GAMES[game], episodes=1500, seed=11)
    return {result.policy: result for result in evaluation.results}


@pytest.mark.parametrize(
    ("game", "policy", "mean", "error"),
    [
        ("default", "random", -75.4, 0.7),
        ("default", "level0", 25.6, 0.8),
        ("default", "optimal", 60.2, 0),
        ("impact off", "random", -47.3, 0.7),
        ("impact off", "level0", 84.8, 0.8),
        ("tight", "random", -31.5, 0.4),
        ("tight", "level0", 34.9, 0.6),
        ("tight", "optimal", 53.4, 0),
        ("informed", "random", -76.9, 0.6),
        ("informed", "level0", -24.3, 0.9),
        ("informed", "trusting", 22.8, 0.6),
        ("informed", "optimal", 38.2, 0.5),
    ],
)
def test_simulated_returns_agree_with_the_reference(game, policy, mean, error):
    found = results(game)[policy].expected_pnl
    assert found.mean == pytest.approx(mean, abs=3 * np.hypot(error, standard_error(found)))


def test_without_impact_optimal_is_level0():
    found = results("impact off")
    assert found["optimal"].pnl == found["level0"].pnl


@pytest.mark.parametrize("game", GAMES)
def test_optimal_earns_the_computed_optimum(game):
    found = results(game)["optimal"].expected_pnl
    assert found.mean == pytest.approx(
        mmrl.solve(GAMES[game]).optimum, abs=3 * standard_error(found)
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_expected_pnl_is_unbiased_and_steadier_than_realised_pnl(preset):
    rounds = play(mmrl.SingleCardEnv(preset=preset), mmrl.make_policy("level0").act, 3000)
    logs = [told["log"] for *_, told in rounds]
    realised, expected = (np.array([log[key] for log in logs]) for key in ("pnl", "expected_pnl"))
    luck = Estimate.of_difference(realised, expected)
    assert abs(luck.mean) < 3 * standard_error(luck)
    assert expected.std() < realised.std() / 1.2

    # The control: the public mean alone is biased exactly where the maker peeks.
    public = [log["lots"] * (log["mu"] - log["exec_price"]) for log in logs]
    bias = Estimate.of_difference(realised, public)
    assert (abs(bias.mean) > 10 * standard_error(bias)) == (preset == "informed")
