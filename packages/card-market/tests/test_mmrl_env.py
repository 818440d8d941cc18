import copy
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from mmrl_games import always, any_action, configs, play

import mmrl
from mmrl import SingleCardEnv, Slot
from mmrl.config import PRESETS
from mmrl.rules.execution import largest_size

GOLDEN = Path(__file__).with_name("golden_game.txt")


@pytest.mark.parametrize("preset", PRESETS)
def test_gymnasiums_checker_passes(preset):
    env = gymnasium.make("mmrl:CardMarket-v0", preset=preset)
    assert type(env) is SingleCardEnv
    check_env(env)


def transcript():
    """Every rule has a hand in this game: remaps, peeks, the mask and impact."""
    game = mmrl.load_config(preset="remap").replace(W0=150, informed=0.5, event_persist=0.3)
    env = SingleCardEnv(game, render_mode="ansi")
    obs, info = env.reset(seed=4)
    lines = []
    for action in (3, 17, 0, 10, 20, 5, 14, 6, 16, 1):
        lines += [env.render(), "  obs  " + " ".join(f"{x:.3f}".rstrip("0") for x in obs)]
        lines.append("  mask " + "".join(map(str, info["action_mask"])))
        obs, _, _, _, info = env.step(action)
        log = {k: round(v, 3) if type(v) is float else v for k, v in info["log"].items()}
        lines.append("  log  " + " ".join(f"{k}={v}" for k, v in log.items() if k != "observation"))
    return "\n".join([*lines, env.render(), ""])


def test_a_seeded_game_matches_its_transcript():
    # A difference means that a rule or the deals changed, which takes a new environment id.
    assert transcript() == GOLDEN.read_text()


@given(configs, st.integers(0, 2**32))
def test_every_round_follows_the_rules(game, seed):
    env = SingleCardEnv(game)
    alpha = game.alpha * game.flags.enable_impact
    for obs, info, after, told in play(env, any_action, 3, seed):
        log = told["log"]
        if log["round"] == 1:
            wealth = game.W0
        deck = mmrl.apply_event(mmrl.full_deck(), info["event"])
        largest = sum(sorted(card.value for card in deck)[-3:])
        sizes = np.arange(1, 11)
        valid = [True, *(sizes * log["ask"] <= wealth), *(sizes * (largest - log["bid"]) <= wealth)]
        assert info["action_mask"].tolist() == valid
        assert told["valid"] == valid[log["action"]]

        action = log["action"] * told["valid"]
        size, side = (action, "ask") if action <= 10 else (action - 10, "bid")
        sign, depth = (1 if side == "ask" else -1), log[f"{side}_depth"]
        slippage = alpha * max(0, size - depth)
        pnl = sign * size * (told["S"] - log[side] - sign * slippage)
        wealth += log["pnl"]
        assert (log["pnl"], told["slippage"], log["wealth"]) == pytest.approx(
            (pnl, slippage, wealth)
        )
        assert told["exec_price"] == pytest.approx((log[side] + sign * slippage) * (size > 0))

        last = np.zeros(4)
        if size:
            last[int(side == "ask") :: 2] = slippage, min(1, depth / size)
        assert after[6:10] == pytest.approx(last, abs=1e-6, rel=1e-6)
        assert after[29:31] == pytest.approx([wealth / game.W0, log["round"] / game.rounds])
        assert log["ruined"] == (wealth < game.stop_out * game.W0)
        if log["ruined"] or log["round"] == game.rounds:
            assert told["action_mask"].tolist() == [1] + [0] * 20
        assert after in env.observation_space
        assert (log["observation"] == obs).all()
        assert (env.action_masks() == told["action_mask"]).all()


@given(configs, st.integers(0, 2**32))
def test_the_observation_holds_the_public_facts_and_reads_back(game, seed):
    for obs, info, _, told in play(SingleCardEnv(game), always(0), 2, seed):
        log, market, event = told["log"], mmrl.read_market(obs), info["event"]
        bid, ask = log["bid"], log["ask"]
        shown = [min(log[side], game.display_cap) for side in ("bid_depth", "ask_depth")]
        prices = [(price - 24) / 8 for price in (bid, ask, (bid + ask) / 2)]
        assert obs[:6] == pytest.approx([*prices, (ask - bid) / 3, *np.divide(shown, 10)], abs=1e-5)
        assert obs[10:23].tolist() == [market.hints.count(rank) for rank in range(2, 15)]
        assert obs[23:29].tolist() == [kind == event.kind for kind, _ in game.event_odds]
        assert obs[31:35].tolist() == [game.flags.enable_events, game.flags.enable_impact, 0, 0]
        assert obs[35:] * 14 == pytest.approx([event.rank or 0, event.value or 0])
        assert market[:4] == pytest.approx([bid, ask, *shown], abs=1e-4)
        assert market.event == event
        deck = mmrl.apply_event(mmrl.full_deck(), event)
        posterior = mmrl.posterior_mean_var(market.hints, deck)
        assert (info["mu"], info["sigma"] ** 2) == pytest.approx(posterior)
        assert (market.mu, market.sigma) == (info["mu"], info["sigma"])


def test_info_says_nothing_hidden_about_the_coming_round():
    env = SingleCardEnv(preset="informed")
    assert set(env.reset(seed=0)[1]) == {"action_mask", "mu", "sigma", "event"}
    settled = {"valid", "S", "exec_price", "slippage", "expected_pnl", "log"}
    assert set(env.step(1)[4]) == {"action_mask", "mu", "sigma", "event"} | settled


def test_one_seed_deals_the_same_market_to_a_ruined_player_and_an_idle_one():
    def deals(choose):
        games = []
        for *_, told in play(SingleCardEnv({"stop_out": 0.95}), choose, 300):
            log = told["log"]
            games += [[]] * (log["round"] == 1)
            games[-1].append((log["S"], log["ask"], log["bid_depth"]))
        return games

    reckless, idle = deals(always(10)), deals(always(0))
    assert sum(len(game) < 10 for game in reckless) > 200
    assert all(short == full[: len(short)] for short, full in zip(reckless, idle, strict=True))


def test_the_mask_binds_in_most_rounds_of_tight():
    rounds = play(SingleCardEnv(preset="tight"), mmrl.make_policy("level0").act, 500)
    assert np.mean([not info["action_mask"].all() for _, info, _, _ in rounds]) > 0.8


@given(st.integers(1, 10), st.integers(1, 5000).map(lambda cents: cents / 100))
def test_an_order_is_valid_up_to_the_last_digit_of_wealth(size, margin):
    assert largest_size(margin, size * margin) == size
    assert largest_size(margin, np.nextafter(size * margin, 0)) == size - 1


def test_a_masked_action_passes_or_raises_when_strict():
    lenient, strict = SingleCardEnv({"W0": 1}), SingleCardEnv({"W0": 1}, strict=True)
    lenient.reset(seed=0)
    _, reward, _, _, info = lenient.step(10)
    assert (reward, info["valid"], info["log"]["lots"]) == (0, False, 0)
    strict.reset(seed=0)
    with pytest.raises(ValueError, match="action 10 is masked"):
        strict.step(10)
    assert strict.step(0)[4]["log"]["round"] == 1


@pytest.mark.parametrize("action", [-1, 21, 1.5, "3", None, np.array([1, 2])])
def test_what_is_no_action_raises(action):
    env = SingleCardEnv()
    env.reset(seed=0)
    with pytest.raises(ValueError, match="whole number from 0 to 20"):
        env.step(action)


@pytest.mark.parametrize("action", [np.int64(3), np.uint8(3), np.array(3)])
def test_numpy_integers_are_actions(action):
    env = SingleCardEnv()
    env.reset(seed=0)
    assert env.step(action)[4]["log"]["lots"] == 3


def test_stepping_outside_a_game_raises():
    env = SingleCardEnv({"rounds": 1})
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset()
    assert env.step(0)[2:4] == (True, False)
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_scribbling_on_what_a_step_returns_changes_nothing():
    def vandal(obs, mask, rng):
        obs[:], mask[:] = 99, 0
        return 5

    def seen(choose):
        rounds = play(SingleCardEnv(preset="tight"), choose, 3)
        return [(t["log"]["observation"].tolist(), t["action_mask"].tolist()) for *_, t in rounds]

    assert seen(vandal) == seen(always(5))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike(clone):
    def finish(env):
        rewards = [env.step(2)[1] for _ in range(10)]
        return rewards, [env.reset()[0][Slot.ASK] for _ in range(20)]

    env = SingleCardEnv()
    env.reset(seed=3)
    twin = clone(env)
    assert finish(twin) == finish(env)


def test_it_runs_inside_gymnasiums_vector_env():
    envs = gymnasium.make_vec("mmrl:CardMarket-v0", 3, vectorization_mode="sync", preset="tight")
    _, info = envs.reset(seed=0)
    for _ in range(25):
        _, rewards, _, _, info = envs.step(envs.action_space.sample(tuple(info["action_mask"])))
        assert info.get("valid", np.ones(3))[info.get("_valid", slice(None))].all()
    assert (info["log"]["pnl"] == rewards).all()
