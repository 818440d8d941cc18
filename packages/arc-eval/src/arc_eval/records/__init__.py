"""What is kept of a run: its log, its trajectory and its assessment."""
