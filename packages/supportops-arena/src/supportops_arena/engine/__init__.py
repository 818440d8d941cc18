"""The synchronous game: its rules, rewards and responses."""
