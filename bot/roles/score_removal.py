"""Takes scores out of a judge's prose, so that the generator works on the text and not a number."""

import re
from collections.abc import Iterable

WITHHELD = "[score withheld]"

_SCORE = r"(?<![\w.$#])(?:10|[1-9])(?:\.\d)?(?!\w|[.,]\d|\s?%)"
_SPELLED = r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten)"
_PLACES = "line|step|section|paragraph|thread|item|iteration"
_THINGS = f"{_PLACES}|word|sentence|bullet|example|test|case|file|second|minute"
# "7/10 tests pass", "from 9 to 3 sentences" and "line 4" are about the artifact, and stay.
_NOT_A_COUNT = rf"(?!(?:/10| to \d+| or \d+|-\d+)? (?:of the )?(?:{_THINGS})s?\b)"
_NOT_A_PLACE = "".join(f"(?<!{place} )" for place in _PLACES.split("|"))

_OUT_OF_TEN = rf"(?:{_SCORE}|{_SPELLED}) ?(?:/|out of) ?(?:10|ten)\b(?!/){_NOT_A_COUNT}"
_ABOUT_SCORING = r"scor(?:e[sd]?|ing)|rat(?:ed|ing)|grade[sd]?|composite|give it"


def scrub(text: str, criteria: Iterable[str]) -> str:
    """Any mark out of ten, and any small number in a sentence about a criterion or a score."""
    names = (re.sub(r"\\[ -]|_", "[ _-]", re.escape(name)) for name in criteria)
    topic = re.compile(rf"(?<!\w)(?:{'|'.join([_ABOUT_SCORING, *names])})(?!\w)", re.IGNORECASE)
    sentences = re.split(r"(?<=[.!?\n])(?=\s)", re.sub(f"(?i){_OUT_OF_TEN}", WITHHELD, text))
    return "".join(
        re.sub(f"(?i){_NOT_A_PLACE}{_SCORE}{_NOT_A_COUNT}", WITHHELD, sentence)
        if topic.search(sentence)
        else sentence
        for sentence in sentences
    )
