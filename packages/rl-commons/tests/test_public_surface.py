import rl_commons
from rl_commons import checkpoints, deployment, training


def test_the_exports_are_these():
    assert set(rl_commons.__all__) == {
        *("RLAction", "RLAgent", "RLReward", "RLState", "RLTracker"),
        *("ContextualBandit", "MultiArmedBandit", "NeuralBandit"),
        *("DQNAgent", "DQNSettings", "QPolicy"),
        *("Decision", "Provider", "ProviderSelector", "Request", "Weights"),
    }
    assert set(checkpoints.__all__) == {"FORMAT_VERSION", "Checkpoint", "load", "read", "save"}
    assert set(training.__all__) == {"Evaluation", "Training", "evaluate", "learn", "train"}
    assert set(deployment.__all__) == {
        *("Outcomes", "Replay", "generated_outcomes", "read_outcomes", "replay")
    }
