"""The game as a reinforcement-learning environment."""

ENV_ID = "CardMarket-v0"
"""A change to any rule, or to what a seed deals, takes a new number."""
