"""A card trading game for reinforcement learning, with exact optima."""
