"""Mean reward in one pass over scikit-learn's digits, where naming the digit earns 1."""

import numpy as np
from sklearn.datasets import load_digits

from proving_ground_edges.cli import format_estimate
from proving_ground_schema import Estimate
from rl_commons import ContextualBandit, MultiArmedBandit, NeuralBandit

SHUFFLES = 10
BANDITS = {
    "linear": lambda seed: ContextualBandit(n_arms=10, n_features=65, alpha=0.25, seed=seed),
    "neural": lambda seed: NeuralBandit(n_arms=10, n_features=65, alpha=0.25, seed=seed),
    "context-free": lambda seed: MultiArmedBandit(n_arms=10, seed=seed),
}


def main() -> None:
    pixels, labels = load_digits(return_X_y=True)
    states = np.column_stack([pixels / 16, np.ones(len(pixels))])
    for name, make in BANDITS.items():
        earned = []
        for seed in range(SHUFFLES):
            bandit = make(seed)
            for row in np.random.default_rng(seed).permutation(len(states)):
                action = bandit.select_action(states[row])
                bandit.update(states[row], action, float(action.action_id == labels[row]))
            earned.append(bandit.get_metrics()["mean_reward"])
        print(f"{name:14}{format_estimate(Estimate.of_mean(earned), digits=3)}")


if __name__ == "__main__":
    main()
