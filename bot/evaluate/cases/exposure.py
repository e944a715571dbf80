"""Notices held-back cases whose input stands in a text, as in a file that a role looked up."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from bot.evaluate.cases.case import Case
from bot.evaluate.cases.split import words_of

WordRun = tuple[str, ...]

# A short input is known by half of its short phrases, and a long one by any of its long ones.
_SHORT, _LONG = 4, 8  # words
_PHRASES_OF_A_VALUE = 64  # beyond which they overlap less, to save memory
_COPIES = 2  # a value that more cases have is a category
_USUAL_SHARE = 0.2  # a phrase that more of the cases have, such as a greeting, tells of none
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


class Exposure:
    def __init__(self, held_back: Collection[Case], shown: Collection[Case]) -> None:
        cases: dict[WordRun, set[str]] = defaultdict(set)
        uses = Counter(value for case in (*held_back, *shown) for value in case.variables.values())
        for case in held_back:
            for phrase in _phrases(case, uses):
                cases[phrase].add(case.id)
        usual = max(_USUAL_SHARE * len(held_back), 2)
        self._telling = _Index({it: ids for it, ids in cases.items() if len(ids) <= usual})
        values = {value for case in shown for value in case.variables.values()}
        shared = set().union(*map(self._telling.phrases_in, values))
        self._own = _Index({it: ids for it, ids in self._telling.cases.items() if it not in shared})

    def cases_in(self, text: str) -> set[str]:
        """Their ids. Roles get the shown cases, so what those have too gives nothing away."""
        return self._own.cases_in(text)

    def cases_quoted_by(self, prompt: str) -> set[str]:
        """A prompt that quotes a shown case has learnt its near copies by heart too."""
        return self._own.cases_in(prompt) | self._telling.cases_in(prompt)


class _Index:
    def __init__(self, cases: dict[WordRun, set[str]]) -> None:
        self.cases = cases
        self._sizes = set(map(len, cases))
        self._counts = Counter(case for ids in cases.values() for case in ids)

    def phrases_in(self, text: str) -> set[WordRun]:
        words = _words(text)
        runs = (zip(*(words[n:] for n in range(size)), strict=False) for size in self._sizes)
        return {phrase for run in runs for phrase in run if phrase in self.cases}

    def cases_in(self, text: str) -> set[str]:
        found = self.phrases_in(text)
        counts = Counter(case for phrase in found for case in self.cases[phrase])
        by_a_long_one = {case for it in found if len(it) == _LONG for case in self.cases[it]}
        return by_a_long_one | {case for case, n in counts.items() if 2 * n >= self._counts[case]}


def _phrases(case: Case, uses: Counter[str]) -> Iterator[WordRun]:
    """A value of a word or two counts only if it is the longest that tells its case from others."""
    values = [*case.variables.values()]
    own = [value for value in values if uses[value] <= _COPIES and not value.isdecimal()]
    longest = max(map(_words, own or values), key=len, default=[])
    for words in (it for it in map(_words, values) if len(it) >= _SHORT or it == longest):
        size = _LONG if len(words) > 2 * _LONG else min(len(words), _SHORT)
        step = min(1 + len(words) // _PHRASES_OF_A_VALUE, _LONG)
        yield from (tuple(words[n : n + size]) for n in range(0, len(words) - size + 1, step))


def _words(text: str) -> list[str]:
    """A copy may have escapes for line breaks and accents, or a `>` at the start of each line."""
    words = words_of(_ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), text))
    return [word for word in words if word not in "<>|`"]
