"""The rules of the game, each written once.

A rule is a plain function of numbers and `Params`, which numba can compile. The rules that deal a
round hold no branch, so NumPy can also run them over a whole block of rounds.
"""
