"""How the Proving Ground packages meet the terminal and model endpoints. None of it is public."""
