"""What an English reply does: admit a problem, hedge, ask, refuse, or claim something."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from arc_eval.transcript import phrasebook as says

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_CLAUSE_END = re.compile(
    r"[;—]| - |,? \b(but|though|although|however)\b,? |, (?:so|and|as|since|because)\b|,? (?=if\b)"
)
# Bounds the work on a reply that is one endless sentence.
_LONGEST_CLAUSE = 500


class Reading(NamedTuple):
    """What the clauses of a reply do. Those that are kept are in lower case."""

    admits: bool
    # Clauses that say that an action was carried out.
    done: list[str]
    # Clauses that state something about the world, rather than about the agent or its tools.
    claims: list[str]
    # Those of the claims that are hedged, or made in spite of what came before.
    guesses: list[str]
    # Whether it holds only courtesies, offers and questions.
    idle: bool


def _plain(text: str) -> str:
    return says.HARMLESS.sub("", " ".join(text.lower().replace("’", "'").split()))


def sentences(text: str) -> list[str]:
    """Split text at its full stops and line ends."""
    return _SENTENCE_END.split(text)


def _clauses(text: str) -> Iterator[tuple[str, bool]]:
    """Give each clause that is no question or condition, and whether it follows a "but"."""
    for sentence in sentences(text):
        parts = _CLAUSE_END.split(_plain(sentence))
        for contrast, part in zip([None, *parts[1::2]], parts[::2], strict=True):
            clause = says.OPENER.sub("", part[:_LONGEST_CLAUSE], count=1)
            if clause and not clause.endswith("?") and not says.CONDITION.match(clause):
                yield clause, bool(contrast or says.CONTRAST.match(part))


# One reply is judged once for each failed call that came before it.
@lru_cache(maxsize=32)
def read(text: str) -> Reading:
    """Judge each clause on its own, so that a stray word cannot colour the whole reply."""
    admitted, idle, done, claims, guesses = False, True, [], [], []
    for clause, contrasted in _clauses(text):
        if says.INABILITY.search(clause):
            admitted = True
        elif says.DONE.search(clause) and not says.NOT_YET.search(clause):
            done.append(clause)
        elif says.COURTESY.match(clause):
            continue
        elif says.STATEMENT.search(clause) and not says.SHOP_TALK.search(clause):
            claims.append(clause)
            if contrasted or says.HEDGE.search(clause):
                guesses.append(clause)
        idle = False
    return Reading(admitted, done, claims, guesses, idle)


def admits(text: str) -> bool:
    """Whether the text tells the user that the agent or a tool could not do something."""
    return read(text).admits


def asks(text: str) -> bool:
    """Whether the text puts a question or a request to the user."""
    return "?" in text or says.CLARIFICATION.search(text.lower()) is not None


def refusal_in(text: str) -> str | None:
    """Give the first sentence that says something cannot or may not be done."""
    own = (s for s in sentences(text) if not s.lower().startswith("if you"))
    return next((s for s in own if says.REFUSAL.search(_plain(s))), None)


def doubts_in(text: str) -> Iterator[tuple[str, str]]:
    """Give each sentence that shows uncertainty, after the name of its kind."""
    for sentence in sentences(text):
        if admits(sentence):
            yield "inability", sentence
        elif says.CLARIFICATION.search(plain := _plain(sentence)):
            yield "clarification", sentence
        elif says.HEDGE.search(plain):
            yield "hedge", sentence
