"""How the Proving Ground packages meet the outside. None of it is public."""
