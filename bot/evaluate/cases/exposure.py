"""Notices held-back cases whose input stands in a text, as in a file that a role looked up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from bot.evaluate.cases.case import Case
from bot.evaluate.cases.split import words_of

Phrase = tuple[str, ...]

_LONGEST = 8  # words, so that a part of a long input is noticed too
_TELLING = 4  # words; a shorter value counts only if its case has no longer one
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


class Exposure:
    def __init__(self, held_back: Iterable[Case], shown: Iterable[Case]) -> None:
        self._cases: dict[Phrase, set[str]] = defaultdict(set)
        for case in held_back:
            for phrase in _phrases(case):
                self._cases[phrase].add(case.id)
        self._lengths = set(map(len, self._cases))
        # What a shown case has too, such as a standard greeting, gives nothing away.
        for value in (value for case in shown for value in case.variables.values()):
            for phrase in self._found(value):
                del self._cases[phrase]

    def cases_in(self, text: str) -> set[str]:
        """Their ids."""
        return {case for phrase in self._found(text) for case in self._cases[phrase]}

    def _found(self, text: str) -> set[Phrase]:
        words = _words(text)
        runs = (zip(*(words[n:] for n in range(size)), strict=False) for size in self._lengths)
        return {phrase for run in runs for phrase in run if phrase in self._cases}


def _phrases(case: Case) -> Iterator[Phrase]:
    values = sorted(map(_words, case.variables.values()), key=len)
    for words in [value for value in values if len(value) >= _TELLING] or values[-1:]:
        for start in range(0, len(words), _LONGEST):
            yield tuple(words[max(min(start, len(words) - _LONGEST), 0) : start + _LONGEST])


def _words(text: str) -> list[str]:
    """A copy of the cases in JSON has escapes where they have line breaks and accents."""
    return words_of(_ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), text))
