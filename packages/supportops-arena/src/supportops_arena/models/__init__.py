"""The typed records that pass between an agent and the environment."""
