"""How the Proving Ground packages meet the terminal and model endpoints."""
