"""The results of every prompt in a run, so that none meets a case twice."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import replace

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
        self._results: dict[str, dict[str, CaseResult]] = defaultdict(dict)  # by key and case id
        for each in earlier:
            own = self._results[each.key]
            own.update((i, result) for i, result in each.shown.items() if i in self.shown)
            for i in each.held_back.keys() & self.held_back:
                own[i] = CaseResult(each.held_back[i], "", "", each.non_answer(i), each.figures(i))

    def emptied(self) -> "ResultStore":
        other = copy(self)
        other._results = defaultdict(dict)
        return other

    def keep(self, key: str, case: Case, result: CaseResult) -> None:
        if case.id in self.held_back:
            result = replace(result, reply="", why="", trace="")
        with self._lock:
            self._results[key][case.id] = result

    def get(self, key: str) -> CaseResults:
        with self._lock:
            own = sorted(self._results.get(key, {}).items())
        held_back = [(i, result) for i, result in own if i in self.held_back]
        return CaseResults(
            key,
            shown={i: result for i, result in own if i in self.shown},
            held_back={i: result.status for i, result in held_back},
            held_back_non_answers={i: it.non_answer for i, it in held_back if it.non_answer},
            held_back_figures={i: it.figures for i, it in held_back if it.figures},
        )

    def history(self) -> tuple[CaseResults, ...]:
        with self._lock:
            keys = list(self._results)
        return tuple(map(self.get, keys))
