"""An IT support environment for agents, with an exact Bayes-optimal expert."""
