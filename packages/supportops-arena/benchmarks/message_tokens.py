"""The longest message that each level can show, in a real tokenizer's tokens.

Usage: python message_tokens.py tokenizer.json (needs `tokenizers` 1.0 or later).
"""

import sys

from tokenizers import Tokenizer

from supportops_arena.engine.machine import StateMachine
from supportops_arena.models.actions import DIAGNOSTICS
from supportops_arena.models.observations import Split, TaskLevel
from supportops_arena.scenarios.generator import TicketGenerator
from supportops_arena.scenarios.loading import level_scenario

EPISODES = 3000


def messages(level: str, split: str) -> set[str]:
    """Every diagnostic, then one repeated until time is up, which adds the longest notices."""
    scenario = level_scenario(level, split)
    seen = set()
    for seed in range(EPISODES):
        machine = StateMachine(scenario, TicketGenerator(scenario).draw(seed))
        seen.add(machine.observe().message)
        todo = ["no_such_action", *DIAGNOSTICS]
        repeated = ("inspect_logs", "search_internal_kb")[seed % 2]
        while not machine.done:
            action = todo.pop() if todo else repeated
            seen.add(machine.step({"action_name": action}).observation.message)
    return seen


def main(path: str) -> None:
    tokenizer = Tokenizer.from_file(path).compile()
    for level in TaskLevel:
        texts = [text for split in Split for text in messages(level, split)]
        counts = sorted(len(tokenizer.encode(text).ids) for text in texts)
        print(f"{level}: longest of {len(counts):,} different messages is {counts[-1]} tokens")


if __name__ == "__main__":
    main(sys.argv[1])
