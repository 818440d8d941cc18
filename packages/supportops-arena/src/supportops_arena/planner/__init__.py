"""The exact Bayes-optimal value of every state of knowledge."""
