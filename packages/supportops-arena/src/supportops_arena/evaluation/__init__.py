"""Playing agents against the planner: scores, explanations and pack reports."""
