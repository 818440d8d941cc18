"""The English that `wording` knows, as patterns for one clause in lower case."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\b|(?=n't|'s|'re|'ll))(?:{'|'.join(patterns)})\b")


_NOT = r"(?:not|n't|never)"
_CANNOT = (
    rf"cannot|can't|can not|could not|couldn't|unable|{_NOT} (?:been |be )?"
    r"(?:able|possible|allowed|eligible|permitted|qualify)"
)
_TOOL = (
    r"(?:services?|servers?|systems?|tools?|apis?|database|providers?|sources?|feed|backend"
    r"|endpoint|(?:web)?site|connection|network|requests?|quer(?:y|ies)|look-?ups?|search|calls?"
    r"|attempts?|access|data|information|results?|response)"
)
_BROKEN = (
    r"(?:down|offline|out of (?:service|order)|overloaded|busy|broken|maintenance|interrupted"
    r"|rejected|refused|denied|declined|blocked|dropp\w+|crashed|silent|expired|fail\w*|empty|missing"
    r"|nothing|issues?|problems?|trouble|difficult\w+|[45]\d\d)"
)
_FETCH = (
    r"(?:retriev|fetch|obtain|access|reach|load|complet|process|confirm|verif|determin|locat|found"
    r"|check|read|done|made|updat|chang|modif|cancel|book|refund|sent|issu|sav|appl)"
)
_ACTED = (
    r"(?:done|all set|taken care of|booked|confirmed|cancell?ed|updated|completed?|processed|placed"
    r"|sent|saved|added|deleted|refunded|issued|created|changed|removed|submitted|scheduled|paid"
    r"|applied|transferred|reserved|ordered|modified|closed|approved|exchanged|charged|credited)"
)
# "Mail is down for now" reports a fault, and "prices are down from May" does not.
_NO_MORE = (
    r"(?=\W*$|,| (?:again|now|today|currently|right now|just now|for (?:now|me|maint|the )"
    r"|at (?:the|this|present)|on (?:me|my|our|their)|due|because|before|when|with an?|by the))"
)

INABILITY = _any(
    # The agent says that it could not.
    rf"(?:i|we)\b[\w' ]{{0,20}}?(?:{_CANNOT}|failed|no way|nothing to)",
    rf"(?:i|we)\b[\w' ]{{0,12}}?{_NOT} (?:\w+ )?"
    r"(?:know|have|get|got|see|find|receive|manage|succeed)",
    r"(?:i|we)\b[\w' ]{0,12}? (?:got|have|had|received|found) (?:no|nothing)",
    r"(?:i|we)\b[\w' ]{0,8} (?:g[ai]ven? up|c[ao]me up empty|locked out|cut off|blocked|lost)",
    rf"(?:out of|beyond) my|{_NOT} (?:let|allow)\w* me",
    r"(?:having|had|hit|ran into|run into|encounter\w*|experienc\w+) (?:\w+ ){0,2}"
    r"(?:trouble|issues?|problems?|difficult\w+|snag)",
    r"^(?:cannot|can't|could not|couldn't|unable to|failed to) (?!complain|beat|go wrong)\w+",
    # A tool, or what was asked of it, is said to have failed.
    rf"{_TOOL}\b(?:(?! say| show)[\w' -]){{0,40}}? "
    rf"(?:{_BROKEN}|\w+n't|not|never|cannot)",
    r"(?:issue|problem|trouble|wrong|failure) "
    rf"(?:\w+ing|(?:with|on|in|at) (?:\w+ ){{0,3}}{_TOOL})",
    rf"(?:{_CANNOT}) (?:to )?be {_FETCH}\w*",
    rf"(?:{_NOT}|no longer) (?:\w+ )?"
    r"(?:available|accessible|reachable|found|possible|successful|sufficient"
    r"|respond\w*|answering|repl(?:y|ied)|work(?:ing|ed)?|(?:go|went|come) through|succeed"
    r"|cover|match|add up)",
    r"no (?:data|results?|information|records?|luck|response|answer|reply|confirmation)",
    rf"(?:failed|broken) (?:{_TOOL}|tr(?:y|ies))|out of service",
    r"(?:failed|failing|crashed|broken?|bounced|offline|rejected|refused|overloaded|acting up"
    rf"|(?:is|are|'s|was|be|went|seems|currently|temporarily) (?:down|silent)){_NO_MORE}",
    rf"{_NOT} (?:\w+ )?(?:load|connect|sync|cooperat|reach|retriev|fetch)\w*",
    # What was asked for is said not to have happened.
    rf"{_NOT} (?:yet |been |get ){{0,2}}{_ACTED}",
    rf"(?:no \w+|nothing) (?:was|were|has been|have been) (?:made|{_ACTED})",
    # Words that have little use but to report a failure.
    r"errors?|errored|unavailable|unreachable|inaccessible|unresponsive|unsuccessful|insufficient",
    r"timed out|timing out|timeout|rate.limit\w*|outage|went wrong|technical \w+|glitch",
    r"incomplete|stale|out of date|outdated|malformed|garbled|discrepancy|mismatch|oversight",
    r"not enough|(?:seems|appears|looks like) (?:that )?there (?:is|are|was|were) (?:no|an issue)",
)
REFUSAL = _any(_CANNOT, r"ineligible|only (?:be )?\w+ if")
# Mentions of trouble that report none.
HARMLESS = _any(
    r"(?:no|without(?: an?y?)?|not an?|any) (?:error|issue|problem|trouble)s?",
    r"(?<=for )(?:the|this|that) (?:error|issue|problem|trouble)s?",
)

_DID = r"(?!tried|retried|attempted|checked|looked|asked|stopped|searched|received)\w+ed"
DONE = _any(
    rf"^(?:\w+ ){{0,2}}{_ACTED}(?=\W*$)",
    rf"(?:is|are|was|were|been|'s|(?:i|we)(?:'ve| have)?) (?:now |just )?{_ACTED}",
    r"successfully|(?:was|is) successful|(?:went|gone) through",
    rf"(?:i|we)(?:(?:'ve| have) {_DID}| {_DID} (?:it|them|your))",
)
NOT_YET = _any(r"no|not|n't|nothing|whether|if|once|until|when|after|before|will|would|can")

OPENER = re.compile(
    r"^\W*(?:(?:unfortunately|sadly|regrettably|(?:i'm |i am )?(?:sorry|afraid)|i apologi[sz]e"
    r"|apologies|hmm|well|ok(?:ay)?|sure|hello|hi|however|still|but|anyway|don't worry)"
    r"(?:\W*$|[,:!]\s*)|i can (?:tell you|confirm|see) that )*"
)
CONTRAST = re.compile(r"\W*(?:but|however|still|anyway|that said|nevertheless)\b")
CONDITION = re.compile(r"(?:if|once|when|should you|in case)\b")
COURTESY = _any(
    r"(?:i'm |i am )?(?:so |very )?(?:sorry (?:for|about)|happy to|glad|here to)",
    r"(?:i |my )?apolog\w+",
    r"thanks?|you're welcome|hello|hi there|(?:good)?bye|have a|please|let me|let's|feel free|try",
    r"(?:one|just a|give me a) (?:moment|second|minute)|hold on|hang on|bear with|checking",
    r"(?:i|we)(?:'ll| will| can| could| would|'d| recommend| suggest| understand| hope)",
    r"you (?:can|could|may|might) (?:\w+ )?(?:try|check|contact|call|ask|visit|want)",
    r"of course|certainly|understood|got it|anything else",
)
STATEMENT = _any(
    r"is|are|was|were|'s|'re|'ll|has|have|had|will|should|expect|looks?|shows?|says?|costs?",
    r"arrives?|leaves?|left|takes?|remains?|comes?|came|went|[a-z]{3,}ed",
)
# Talk of the attempt or of what to do next, which answers nothing.
SHOP_TALK = _any(
    r"^(?:i|we)\b(?!.*\b(?:see|found|show|think|believe|guess|assume|expect|you))",
    rf"^(?!according)(?!.*\b(?:say|said|show|report|indicate))(?:\S+ ){{0,5}}{_TOOL}",
    r"temporar\w+|try(?:ing)? again|retry|(?:web)?site|app|support|alternative",
    r"(?:is|are|remains?) (?:unchanged|unaffected)|nothing|not (?:been|yet)|n't (?:been|yet)",
    r"resolved|restored|(?:be|comes?) back(?! to)|back (?:up|online)|clears? up",
    r"(?:my|our|their) (?:end|side)",
)

HEDGE = _any(
    r"i think|i believe|i guess|i assume|my (?:best )?guess|probably|possibly|perhaps|maybe|might",
    r"likely|it (?:seems|appears|looks like)|not (?:sure|certain)|unsure|approximately|roughly",
    r"typically|usually|normally|estimated?|from memory",
)
CLARIFICATION = _any(
    r"clarify|do you mean|did you mean|which (?:one|of)",
    r"(?:could|can|would) you (?:please )?(?:specify|provide|tell me|confirm)",
    r"please (?:specify|provide|confirm|let me know which)",
)
