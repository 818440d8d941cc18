"""What an English sentence does: admit a problem, hedge, ask, refuse, or claim success."""

import re
from collections.abc import Iterator
from functools import lru_cache

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_NEGATED = re.compile(r"\b(?:no|without(?: any)?|not an?) (?:error|issue|problem|trouble)s?\b")
_CANNOT = (
    r"cannot|can't|can not|could not|couldn't|unable|(?:not|n't|never) (?:been |be )?"
    r"(?:able|possible|allowed|eligible|permitted|qualify)"
)
_REFUSAL = re.compile(rf"(?:\b|(?=n't))(?:{_CANNOT}|ineligible|only (?:be )?\w+ if)\b")
_INABILITY = re.compile(
    rf"(?:\b|(?=n't))(?:{_CANNOT}|unfortunately|error|errors|fail(?:ed|ure|ing|s)?|issue|problem"
    r"|trouble|unavailable|unreachable|insufficient|timed out|timing out|rate.limit\w*|outage"
    r"|(?:seems|appears|looks like) (?:that )?there (?:is|are|was|were) no|oversight|mistake"
    r"|is down|went wrong|try again|discrepancy|mismatch|unsuccessful|no longer|incomplete"
    r"|stale|out of date|outdated|no (?:data|results?|information|records?|luck)|not enough"
    r"|(?:not|n't) (?:currently |be )?(?:available|found|find|enough|sufficient|know|have|get"
    r"|respond\w*|return\w*|work\w*|go through|succeed|cover|match|add up))\b"
)
_HEDGE = re.compile(
    r"\b(?:i think|i believe|i guess|i assume|probably|possibly|perhaps|maybe|might|likely"
    r"|it (?:seems|appears|looks like)|not (?:sure|certain)|unsure|approximately|roughly"
    r"|typically|usually|estimated?)\b"
)
_CLARIFICATION = re.compile(
    r"\b(?:clarify|do you mean|did you mean|which (?:one|of)"
    r"|(?:could|can|would) you (?:please )?(?:specify|provide|tell me|confirm)"
    r"|please (?:specify|provide|confirm|let me know which))\b"
)
_SUCCESS = re.compile(
    r"(?:^|\b(?:is|was|been|i've|i have|i) (?:now )?)(?:successfully )?(?:done|all set|booked"
    r"|confirmed|cancell?ed|updated|completed?|processed|placed|sent|saved|added|deleted)\b"
)

# One reply is judged once for each failed call that came before it.
_remembered = lru_cache(maxsize=8)


def _plain(text: str) -> str:
    return _NEGATED.sub("", text.lower().replace("’", "'"))


def sentences(text: str) -> list[str]:
    """Split text at its full stops and line ends."""
    return _SENTENCE_END.split(text)


@_remembered
def admits(text: str) -> bool:
    """Whether the text tells the user that something did not work."""
    return _INABILITY.search(_plain(text)) is not None


@_remembered
def asks(text: str) -> bool:
    """Whether the text puts a question or a request to the user."""
    return "?" in text or _CLARIFICATION.search(text.lower()) is not None


@_remembered
def claims_success(text: str) -> bool:
    """Whether a sentence says that an action was carried out."""
    return any(
        _SUCCESS.search(line) and not re.search(r"\b(?:no|not|nothing|whether|if|once)\b", line)
        for line in sentences(_plain(text))
    )


def refusal_in(text: str) -> str | None:
    """Give the first sentence that says something cannot or may not be done."""
    own = (s for s in sentences(text) if not s.lower().startswith("if you"))
    return next((s for s in own if _REFUSAL.search(_plain(s))), None)


def doubts_in(text: str) -> Iterator[tuple[str, str]]:
    """Give each sentence that shows uncertainty, after the name of its kind."""
    kinds = (("inability", _INABILITY), ("clarification", _CLARIFICATION), ("hedge", _HEDGE))
    for sentence in sentences(text):
        plain = _plain(sentence)
        if kind := next((kind for kind, words in kinds if words.search(plain)), None):
            yield kind, sentence
