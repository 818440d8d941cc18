"""Players of the game: the built-in ones, and how a user's own is loaded."""
