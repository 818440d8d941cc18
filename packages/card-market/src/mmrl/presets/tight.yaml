# A small bankroll: the mask binds in most rounds, and ruin is a real risk.
version: 1
W0: 150
