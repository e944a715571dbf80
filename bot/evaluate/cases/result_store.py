"""The results of every prompt in a run, so that none meets a case twice."""

import threading
from collections.abc import Iterable
from copy import copy

from bot.evaluate.cases.case import Case
from bot.evaluate.cases.results import CaseResult, CaseResults
from bot.evaluate.cases.split import is_held_back, place


class ResultStore:
    """Safe to use from several threads. It hands out copies, in the order of case ids."""

    def __init__(self, cases: Iterable[Case], share: float, earlier: Iterable[CaseResults]) -> None:
        by_id = {case.id: case for case in sorted(cases, key=lambda case: case.id)}
        earlier = list(earlier)
        # A case keeps its side when the share changes: a role may have seen it, or must never.
        sides = {by_id[i].likeness: True for each in earlier for i in each.held_back if i in by_id}
        sides |= {by_id[i].likeness: False for each in earlier for i in each.shown if i in by_id}
        # For each that should be held back and has been shown, one that has not takes its place.
        inputs = {case.likeness: case.input for case in by_id.values()}
        unshown = sorted(
            (it for it in inputs if sides.get(it, True)), key=lambda it: place(inputs[it])
        )
        due = sum(is_held_back(text, share) for text in inputs.values())
        sides |= dict.fromkeys(unshown[:due], True)
        self.shown: dict[str, Case] = {}
        self.held_back: dict[str, Case] = {}
        for case in by_id.values():
            (self.held_back if sides.get(case.likeness) else self.shown)[case.id] = case
        self._lock = threading.Lock()
        self._results: dict[str, CaseResults] = {}
        for each in earlier:
            own = self._own(each.key)
            own.shown.update((i, r) for i, r in each.shown.items() if i in self.shown)
            own.held_back.update((i, s) for i, s in each.held_back.items() if i in self.held_back)
            own.held_back_non_answers.update(each.held_back_non_answers)
            own.held_back_figures.update(each.held_back_figures)
        self._abandoned = {each.key: each.abandoned for each in earlier}

    def emptied(self) -> "ResultStore":
        other = copy(self)
        other._results, other._abandoned = {}, {}
        return other

    def keep(self, key: str, case: Case, result: CaseResult) -> None:
        with self._lock:
            own = self._own(key)
            if case.id not in self.held_back:
                own.shown[case.id] = result
                return
            own.held_back[case.id] = result.status
            own.held_back_non_answers.pop(case.id, None)
            own.held_back_figures.pop(case.id, None)
            if result.non_answer:
                own.held_back_non_answers[case.id] = result.non_answer
            if result.figures:
                own.held_back_figures[case.id] = result.figures

    def set_abandoned(self, key: str, abandoned: bool) -> None:
        self._abandoned[key] = abandoned

    def get(self, key: str) -> CaseResults:
        with self._lock:
            own = self._results.get(key) or CaseResults(key)
            shown, held_back = dict(sorted(own.shown.items())), dict(sorted(own.held_back.items()))
            non_answers = dict(sorted(own.held_back_non_answers.items()))
            figures = dict(sorted(own.held_back_figures.items()))
        abandoned = self._abandoned.get(key, False)
        return CaseResults(key, shown, held_back, abandoned, non_answers, figures)

    def history(self) -> tuple[CaseResults, ...]:
        with self._lock:
            keys = list(self._results)
        return tuple(map(self.get, keys))

    def _own(self, key: str) -> CaseResults:
        return self._results.setdefault(key, CaseResults(key))
