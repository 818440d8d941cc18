"""The best expected return of the one-player game, and the plan that earns it."""
