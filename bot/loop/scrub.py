"""Takes scores out of a judge's prose, so that the generator works on the text and not a number."""

import re
from collections.abc import Iterable

_VALUE = r"(?:10|[1-9])(?:\.\d+)?"
_WORDS = "one|two|three|four|five|six|seven|eight|nine|ten"
_NUMBER = rf"(?<![\w.$#-]){_VALUE}(?!\w|[.,]\d|\s?%)"
_RANGE = rf"{_NUMBER}(?:\s*(?:-|\u2013|→|->|to|or)\s*(?:an? )?{_VALUE}\b)?"
# "7/10 tests pass" and "from 9 to 3 sentences" are facts about the artifact, and stay.
_NOT_A_COUNT = r"(?!\s+(?:of the )?(?!is\b|was\b|as\b|because|unless|its\b|this\b|since)[a-z]+s\b)"
_LINK = r"(?:[\s:=(*`\"'\u2013\u2014-]|\b(?:is|was|at|of|an?|only|just|now|still|from|to|gets?)\b)"
_SCORING = r"\b(?:scor(?:e[sd]?|ing)|rat(?:e[sd]|ing)|composite|median|grade[sd]?|give it)"


def scrub(text: str, criteria: Iterable[str]) -> str:
    names = "|".join(re.sub(r"\\[ -]|_", "[ _-]", re.escape(name)) for name in criteria)
    patterns = (
        rf"()(?:{_RANGE}|\b(?:{_WORDS}))\s*(?:/|out of)\s*(?:10|ten)\b(?!/){_NOT_A_COUNT}",
        rf"((?:{_SCORING}|{names})(?:{_LINK}|\bit\b){{1,12}}){_RANGE}{_NOT_A_COUNT}",
        rf"(){_RANGE}(?=\s+(?:on|for|in)\s+(?:{names}))",
        rf"(\b(?:an?|solid|strong|weak) ){_RANGE}(?=\s*(?:[.,;:)]|$|to\b|at best|on\b|but\b))",
    )
    for pattern in patterns:
        text = re.sub(pattern, r"\1[score withheld]", text, flags=re.IGNORECASE)
    return text
