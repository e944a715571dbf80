"""Decides which cases a prompt runs on. docs/cases.md gives the rules."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import count, islice
from math import isqrt

from bot.errors import Refusal, SimmerError
from bot.evaluate.cases.calls import Ask, CaseCalls
from bot.evaluate.cases.case import Case, digest
from bot.evaluate.cases.confirmation import CaseConfirmation, PairedCounts, conclude, paired_counts
from bot.evaluate.cases.estimate import Lead
from bot.evaluate.cases.grading import earns_by_fields
from bot.evaluate.cases.result_store import ResultStore
from bot.evaluate.cases.results import ERRORS, CaseResult, CaseResults, difference
from bot.evaluate.cases.split import share_held_back

_BATCH = 8
_TURNS = 10
_FEWEST_RUNS = 16
# Each prompt adds the larger of these to the runs that the search may spend on shown cases.
_RUNS_PER_PROMPT = 32
_SHARE_PER_PROMPT = 0.44
# This many tell prompts apart that differ by a point or two, however many cases there are.
MOST_RUNS_PER_PROMPT = 1000
# A head runs until it has enough failures to learn from, and past the allowance for the first.
_ENOUGH_FAILURES = 12
_FIRST_HEAT = 12
# A decision may be expected to lose this many passes, and this share of all passes.
_RISKED_CASES = 0.1
_RISKED_SHARE = 0.0005


class CaseRunner:
    """Measures prompts. `history()` has all that was paid for, also after an error or a stop.

    `earlier` is what former runners gave. `setup` names whatever else a result depends on, such as
    the models and their settings. `on_progress` is told this runner's count of case runs. `rivals`
    is how many prompts are raced at a time.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        calls: CaseCalls,
        on_progress: Callable[[int], None] = lambda runs: None,
        *,
        earlier: Iterable[CaseResults] = (),
        share: float | None = None,
        setup: str = "",
        rivals: int = 1,
    ) -> None:
        unchecked = [case for case in cases if not case.assertions]
        if unchecked and not calls.criteria.strip():
            raise Refusal(
                f"The case on line {unchecked[0].line} has nothing to be graded on. "
                "Give it an `expected` or a `rubric`, or set `criteria`."
            )
        self._store = ResultStore(cases, share_held_back(len(cases), share), earlier)
        self.shown = tuple(self._store.shown.values())
        self.held_back = tuple(self._store.held_back.values())
        if not self.shown:
            raise Refusal("Every case is held back. Lower `held_back`, or add cases.")
        # Earlier releases stored a reply with some right fields as a plain failure.
        by_fields = ["by fields"] if any(map(earns_by_fields, cases)) else []
        self._setup = (setup, calls.criteria if unchecked else "", *by_fields)
        self._calls = calls
        self._on_progress = on_progress
        self._rivals = rivals
        self._runs = count(1)
        self._progress = threading.Lock()
        self._turn = threading.Lock()  # rivals share their head's results, so they take turns

    def results(self, prompt: str) -> CaseResults:
        return self._store.get(self._key(prompt))

    def history(self) -> tuple[CaseResults, ...]:
        return self._store.history()

    def lead(self, prompt: str, head: str) -> Lead:
        return Lead(self.results(prompt), self.results(head), self.history())

    def measure(self, prompt: str) -> CaseResults:
        """Runs the seed, or any head, until enough of its failures are known."""
        with self._turn:
            self._find_failures(prompt)
            return self.results(prompt)

    def race(self, prompts: Sequence[str], head: str) -> list[str]:
        """The best first. All run on the same cases, and after each heat the worse half stops."""
        with self._turn:
            ranked, left = list(prompts), len(prompts)
            size = max(_FIRST_HEAT, isqrt(3 * len(self.shown)) * 3 // 4)
            while left > 1:
                cases = self._most_telling(self.lead(ranked[0], head), size)
                further = (case for case in self._unmet(ranked[0]) if case not in cases)
                cases += islice(further, size - len(cases))
                for prompt in ranked[:left]:
                    self._run(prompt, cases)
                ranked[:left] = sorted(ranked[:left], key=lambda it: -self._points(it, head))
                left, size = (left + 1) // 2, max(_BATCH, size * 2 // 3)
            return ranked

    def challenge(self, prompt: str, head: str) -> Lead:
        """Runs a prompt until it is clear enough whether it beats the head: `gain` is above 0."""
        with self._turn:
            if not self.results(head).shown:
                self._find_failures(head)
            self._narrow(prompt, head)
            if self.lead(prompt, head).gain > 0:
                self._find_failures(prompt)
            return self.lead(prompt, head)

    def confirm(
        self,
        old: str,
        new: str,
        *,
        misses: int = 0,
        is_drafted: bool = False,
        exposed: Collection[str] = (),
    ) -> CaseConfirmation:
        """Both prompts meet every held-back case, so that the two rates are of the same cases."""
        cases = self.held_back or self.shown
        every = self.compare_on(old, new, cases)
        seen = {case.likeness for case in cases if case.id in exposed}
        before, after = self.results(old), self.results(new)
        # Having seen a case can explain a fix, and never excuses a break.
        telling = [
            case
            for case in cases
            if case.likeness not in seen or difference(after, before, case.id) < 0
        ]
        counts = paired_counts(telling, before, after)
        share = len(self.held_back) / (len(self.held_back) + len(self.shown))
        return conclude(every, counts, share, misses, is_drafted)

    def afresh(self) -> "CaseRunner":
        """The same cases with no result known. What it finds is not in this one's history."""
        other = copy(self)
        other._store = self._store.emptied()
        return other

    def asking(self, ask: Ask, name: str) -> "CaseRunner":
        """The same cases and the same grading, with another model under test."""
        other = self.afresh()
        other._calls, other._setup = replace(self._calls, ask=ask), (*self._setup, name)
        return other

    def compare_on_all(self, old: str, new: str) -> PairedCounts:
        """To measure one prompt, give it twice."""
        return self.compare_on(old, new, self.shown + self.held_back)

    def compare_on(self, old: str, new: str, cases: Sequence[Case]) -> PairedCounts:
        with self._turn:
            first = [case for case in cases[:_BATCH] if case.id in self._store.shown]
            # They take turns, so that an outage or a drift of the model falls on both.
            size = max(_BATCH, len(cases) // (_TURNS if old != new else 1))
            rest = (cases[n : n + size] for n in range(len(first), len(cases), size))
            order = list(dict.fromkeys((new, old)))
            for batch in filter(None, (first, *rest)):
                for prompt in order:
                    self._run(prompt, batch)
                order.reverse()  # an application is then started half as often
                self._stop_if_nothing_is_measured(new, old)
            counts = paired_counts(cases, self.results(old), self.results(new))
        if not counts.cases:
            raise SimmerError("Every case ended in an error, so the prompts cannot be compared.")
        return counts

    def _narrow(self, prompt: str, head: str) -> None:
        tolerance = _RISKED_CASES / len(self.shown) + _RISKED_SHARE
        # Many cases allow many looks, and an early one would often mislead.
        fewest = max(_FEWEST_RUNS, isqrt(3 * len(self.shown)))
        is_small = len(self.shown) <= _RUNS_PER_PROMPT
        while True:
            lead = self.lead(prompt, head)
            size = max(_BATCH, lead.compared // 2)
            if lead.compared >= fewest:
                size = min(size, self._allowance(prompt))
                is_clear = lead.risk(len(self.shown)) < tolerance
                if size <= 0 or (is_clear and not (is_small and lead.gain > 0)):
                    return
            cases = self._most_telling(lead, size)
            if not cases:
                cases = self._unmet(head)[: size // 2]
                self._run(head, cases)
            if not cases:
                return
            self._run(prompt, cases)

    def _most_telling(self, lead: Lead, count: int) -> list[Case]:
        return [self._store.shown[case_id] for case_id in lead.most_telling(count)]

    def _points(self, prompt: str, head: str) -> float:
        """Its lead on the head's cases, and its score on any others that the rivals have met."""
        own, known = self.results(prompt), self.results(head).shown
        further = sum(own.score(case_id) for case_id in own.shown if case_id not in known)
        return self.lead(prompt, head).gain * len(known) + further

    def _find_failures(self, prompt: str) -> None:
        is_small = len(self.shown) <= _RUNS_PER_PROMPT
        while unmet := self._unmet(prompt):
            results = self.results(prompt)
            size = max(_BATCH, len(results.shown) // 4)
            if results.failures and not is_small:
                size = min(size, self._allowance(prompt))
                if size <= 0 or results.failures >= _ENOUGH_FAILURES:
                    return
            self._run(prompt, unmet[:size])
            self._stop_if_nothing_is_measured(prompt)

    def _stop_if_nothing_is_measured(self, *prompts: str) -> None:
        """No edit can mend these faults, so further calls would be wasted."""
        tried = [result for prompt in prompts for result in self.results(prompt).shown.values()]
        replies = [result for result in tried if result.status not in ERRORS]
        if tried and not replies:
            raise SimmerError(f"Every case that was run ended in an error: {tried[0].why}")
        if replies and all(it.non_answer == "cut off" and not it.reply.strip() for it in replies):
            raise SimmerError(
                "Every reply of the model under test was cut off before its answer began, because "
                "its thinking counts towards `max_tokens`. In `case_settings`, raise or remove "
                "`max_tokens`, or lower `effort`."
            )

    def _unmet(self, prompt: str) -> list[Case]:
        """The shown cases that a prompt has not run, those that others passed least often first."""
        passes = Counter(
            case_id
            for each in self.history()
            for case_id, result in each.shown.items()
            if result.status == "passed"
        )
        met = self.results(prompt).shown
        return sorted((c for c in self.shown if c.id not in met), key=lambda c: passes[c.id])

    def _allowance(self, prompt: str) -> int:
        """What an abandoned prompt did not spend is there for a later one."""
        history = self.history()
        # The seed borrows from its first rivals, which are written from its failures.
        prompts = max(self._rivals, len({each.key for each in history} | {self._key(prompt)}))
        earned = prompts * runs_per_prompt(len(self.shown), self._rivals)
        return earned - sum(len(each.shown) for each in history)

    def _key(self, prompt: str) -> str:
        return digest(prompt, self._setup)

    def _run(self, prompt: str, cases: Sequence[Case]) -> None:
        """An error is never final: its case runs again after the others, whenever it is asked.

        So does an empty reply, once, since an outage can look like that.
        """
        known = self.results(prompt)

        def keep(case: Case, result: CaseResult) -> None:
            self._store.keep(known.key, case, result)
            with self._progress:
                self._on_progress(next(self._runs))

        unmet = [case for case in cases if not known.status(case.id)]
        self._calls.run(prompt, unmet, keep)
        known = self.results(prompt)
        again = [case for case in cases if known.status(case.id) in ERRORS]
        again += [case for case in unmet if known.non_answer(case.id) == "empty"]
        self._calls.run(prompt, again, keep)


def runs_per_prompt(shown: int, rivals: int) -> int:
    """Most rivals stop early, so all of an iteration's together get what two would alone."""
    if shown <= _RUNS_PER_PROMPT:  # whichever wins runs on them all
        return _RUNS_PER_PROMPT
    alone = min(max(_RUNS_PER_PROMPT, int(_SHARE_PER_PROMPT * shown)), MOST_RUNS_PER_PROMPT)
    return alone * 2 // max(2, rivals)
