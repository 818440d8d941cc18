"""Scenario packs: their format, their rules, and the tickets drawn from them."""
