"""Takes scores out of a judge's prose, so that the generator works on the text and not a number.

A number goes only where the words around it make it a score. Advice is full of other numbers.
"""

import re
from collections.abc import Iterable

WITHHELD = "[score withheld]"

_MARK = r"(?<![\w.$#=`-])(?:10|[1-9])(?:\.\d)?(?!\w|[.,]\d|\s?%)"
_SPELLED = r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten)"
_THINGS = "line|step|section|paragraph|item|word|sentence|bullet|example|test|case|file|run|call"
# "7/10 tests pass" is about the artifact, and stays.
_OUT_OF_TEN = (
    rf"(?:{_MARK}|{_SPELLED}) ?(?:/|out of) ?(?:10|ten)\b(?!/)(?! (?:of the )?(?:{_THINGS})s?\b)"
)
# A number that counts something is followed by that thing, and a score by none.
_COUNTS_NOTHING = (
    r"(?=\s*(?:$|[^\w\s-]|(?:and|or|but|because|since|as|until|unless|while|so|if|by|on|for|in|at"
    r"|with|across|overall|here|now|today|due|given)\b))"
)
_MARKS = rf"{_MARK}(?: ?(?:to|or|-|→|->) ?(?:an? )?(?:10|[1-9])(?:\.\d)?\b)?{_COUNTS_NOTHING}"
_SCORING = r"scor(?:e[sd]?|ing)|rat(?:ed|ing)|grade[sd]?|composite|give it"
_LINKS = (
    r"(?:[\s:(=]+(?:is|was|of|at|an?|from|to|it|only|just|still|solid|remains|stays|sits|gets"
    r"|earns|drops|dropped|fell|rose|rises|up|down|now)\b){0,5}[\s:(=]+"
)


def scrub(text: str, criteria: Iterable[str]) -> str:
    names = "|".join(re.sub(r"\\[ -]|_", "[ _-]", re.escape(name)) for name in criteria) or "(?!)"
    after_its_subject = rf"((?<!\w)(?:{_SCORING}|{names})(?!=){_LINKS}){_MARKS}"
    before_its_subject = (
        rf"(\b(?:an?|gets|earns|at|only) ){_MARK}(?= (?:on|for|in) (?:{names})(?!\w))"
    )
    text = re.sub(_OUT_OF_TEN, WITHHELD, text, flags=re.IGNORECASE)
    for pattern in (after_its_subject, before_its_subject):
        text = re.sub(pattern, rf"\1{WITHHELD}", text, flags=re.IGNORECASE | re.MULTILINE)
    return text
