"""Train a DQN on your own vector env, then keep only its policy. It needs the `gym` extra."""

import gymnasium

from proving_ground_edges.cli import format_estimate
from rl_commons import DQNAgent, training

agent = DQNAgent(n_features=4, n_actions=2, seed=0)
trials = gymnasium.make_vec("CartPole-v1", 50)
print("before:", format_estimate(training.evaluate(agent.policy(), trials, seed=100).mean_return))

for _ in training.learn(agent, gymnasium.make_vec("CartPole-v1", 16), seed=0):
    if agent.get_metrics()["updates"] >= 8000:
        break

policy = agent.policy()
print("after: ", format_estimate(training.evaluate(policy, trials, seed=100).mean_return))
print("leaning right, it pushes", ["left", "right"][policy.select_actions([[0, 0, 0.1, 0]])[0]])
