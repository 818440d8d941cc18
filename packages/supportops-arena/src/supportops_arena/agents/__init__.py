"""Agents: each maps an observation, and nothing else, to an action."""
