"""One game through the Gymnasium API, played by the optimal policy."""

import gymnasium
import numpy as np

import mmrl

env = gymnasium.make("mmrl:CardMarket-v0", preset="tight", render_mode="ansi")
policy = mmrl.make_policy("optimal", preset="tight")
rng = np.random.default_rng(0)

obs, info = env.reset(seed=7)
terminated = False
while not terminated:
    print(env.render())
    obs, reward, terminated, _, info = env.step(policy.act(obs, info["action_mask"], rng))
    print(f"  {info['log']['lots']:+d} lots, sum {info['S']:.0f}, P&L {reward:+.2f}")
print(env.render())
