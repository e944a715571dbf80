"""Finds a kind of answer that a prompt has lost, which its gain on the others would hide."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bot.evaluate.cases.case import Case
from bot.evaluate.cases.grading import folded, in_place_of_an_answer, wanted, wanted_parts
from bot.evaluate.cases.results import CaseResults, are_comparable
from bot.evaluate.cases.runner import CaseRunner
from bot.markup import one_line

_CASES_OF_AN_ANSWER = 5
_CASES_TO_RUN = 20
_VALUES_OF_A_CATEGORY = 20  # among more, such as dates, chance alone would seem to lose one
_NO_VALUES = ("", "None", "[]", "{}")


class _Want(NamedTuple):
    case: Case
    answer: str
    part: int | None = None  # its place among the case's `wanted_parts`

    def earned(self, results: CaseResults) -> float:
        score, figures = results.score(self.case.id), results.figures(self.case.id)
        if self.part is None:
            return score
        return score == 1 or bool(figures and self.part in figures.right_parts)


def lost_answer(runner: CaseRunner, old: str, new: str) -> str:
    """An answer that several cases want, which `old` often gives and `new` mostly loses."""
    by_answer: dict[tuple[bool, str], dict[str, _Want]] = defaultdict(dict)
    cases = (*runner.shown, *runner.held_back)
    values = Counter(name for name, _ in {it for case in cases for it in case.columns.items()})
    categories = {name for name, count in values.items() if count <= _VALUES_OF_A_CATEGORY}
    for case in cases:
        for want in _wants(case, categories):
            by_answer[want.part is None, folded(want.answer)].setdefault(case.id, want)
    results = runner.results(old), runner.results(new)
    for wants in ([*it.values()] for it in by_answer.values() if len(it) >= _CASES_OF_AN_ANSWER):
        _, before, after = _tally(wants, *results)
        if after and 2 * after >= before:
            continue
        runner.compare_on(old, new, [want.case for want in wants[:_CASES_TO_RUN]])
        results = runner.results(old), runner.results(new)
        met, before, after = _tally(wants, *results)
        if (2 * before > met or before >= _CASES_OF_AN_ANSWER) and 2 * after < before:
            name = f"“{one_line(wants[0].answer, 80)}”" if wants[0].case in runner.shown else "it"
            rates = f"{round(before, 1):g} → {round(after, 1):g} of {met}"
            return f"one answer is mostly lost: cases that want {name} went {rates}"
    return ""


def _wants(case: Case, categories: set[str]) -> Iterator[_Want]:
    """Its score, and each part and field of its answer, which no partial credit makes up for."""
    for answer in (*in_place_of_an_answer(case, categories), wanted(case)):
        yield _Want(case, answer)
    for n, part in enumerate(wanted_parts(case)):
        yield _Want(case, part, n)
        field, _, value = part.partition(": ")
        if value not in _NO_VALUES:  # such as an id, of which each case wants another
            yield _Want(case, f"{field}: …", n)


def _tally(wants: list[_Want], old: CaseResults, new: CaseResults) -> tuple[int, float, float]:
    met = [want for want in wants if are_comparable(new, old, want.case.id)]
    return len(met), sum(it.earned(old) for it in met), sum(it.earned(new) for it in met)
