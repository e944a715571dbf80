"""How far a prompt is ahead of another, when it has run on only some of the other's cases.

Any change fixes some of a prompt's failures by chance, and breaks some of its passes. Counting on a
sample that favours the failures would therefore flatter every challenger. So the older prompt's
cases are put in groups, and each group's sample speaks for the whole group and no more.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist

from bot.evaluate.cases.results import ERRORS, CaseResults, difference

# For each group, the change of a score that an edit is expected to bring, and its expected square.
# A pass or a failure can only flip. A score in between can move either way.
_USUAL_CHANGES = {
    "fixable": (0.45, 0.45),
    "flips": (-0.25, 0.25),
    "always passes": (-0.08, 0.08),
    "never passes": (0.15, 0.15),
    "partly right": (0.0, 0.05),
}
_PRIOR_CASES = 3  # what that belief is worth


@dataclass
class _Group:
    usual: float
    usual_square: float
    tried: int = 0
    total: float = 0  # of the changes
    squares: float = 0
    untried: list[str] = field(default_factory=list)

    @property
    def mean(self) -> float:
        return (self.total + _PRIOR_CASES * self.usual) / (self.tried + _PRIOR_CASES)

    @property
    def mean_square(self) -> float:
        return (self.squares + _PRIOR_CASES * self.usual_square) / (self.tried + _PRIOR_CASES)

    def variance(self, after: int = 0) -> float:
        """Of the untried cases' changes, `after` more were run. For flips, a beta-binomial's."""
        left, weight = len(self.untried) - after, self.tried + after + _PRIOR_CASES
        return left * (self.mean_square - self.mean**2) * (weight + left) / (weight + 1)


class Lead:
    def __init__(self, new: CaseResults, old: CaseResults, history: Iterable[CaseResults]) -> None:
        passes, failures = _tallies(old, (r for r in history if r.key not in (new.key, old.key)))
        groups = {name: _Group(*usual) for name, usual in _USUAL_CHANGES.items()}
        self.fixed = self.broken = 0
        # An id is a hash, so this order is a random one that every process agrees on.
        for case_id, result in sorted(old.shown.items()):
            if result.status in ERRORS or new.status(case_id) == "not reached":
                continue
            if result.status == "passed":
                group = groups["flips" if failures[case_id] else "always passes"]
            elif old.score(case_id):
                group = groups["partly right"]
            else:
                group = groups[
                    "fixable" if passes[case_id] or failures[case_id] < 2 else "never passes"
                ]
            if case_id in new.shown:
                change = difference(new, old, case_id)
                group.tried += 1
                group.total += change
                group.squares += change * change
                self.fixed += change > 0
                self.broken += change < 0
            else:
                group.untried.append(case_id)
        self._groups = list(groups.values())
        self.compared = sum(group.tried for group in self._groups)  # the cases that both ran
        self._size = max(1, self.compared + sum(len(group.untried) for group in self._groups))

    @property
    def gain(self) -> float:
        """The estimated change in the mean score, on the older prompt's cases."""
        # What is expected of the cases that were not run decides nothing by itself.
        is_seen = self.fixed if self._expected_gain > 0 else self.broken
        return self._expected_gain if is_seen else 0.0

    @property
    def _expected_gain(self) -> float:
        return sum(it.total + it.mean * len(it.untried) for it in self._groups) / self._size

    def risk(self, shown: int) -> float:
        """The score that deciding now is expected to lose, against running all cases."""
        squares = sum(it.squares + it.mean_square * len(it.untried) for it in self._groups)
        variance = sum(group.variance() for group in self._groups) / self._size**2
        variance += (squares + 1) / (self._size + 1) * max(0.0, 1 / self._size - 1 / shown)
        if not variance:
            return 0.0
        margin, normal = abs(self._expected_gain) / sqrt(variance), NormalDist()
        return sqrt(variance) * (normal.pdf(margin) - margin * normal.cdf(-margin))

    def most_telling(self, count: int) -> list[str]:
        """The untried cases that narrow the estimate most."""
        taken = [0] * len(self._groups)

        def narrowing(index: int) -> float:
            group = self._groups[index]
            return group.variance(taken[index]) - group.variance(taken[index] + 1)

        for _ in range(count):
            if left := [i for i, group in enumerate(self._groups) if taken[i] < len(group.untried)]:
                taken[max(left, key=narrowing)] += 1
        pairs = zip(self._groups, taken, strict=True)
        return [case_id for group, number in pairs for case_id in group.untried[:number]]


def _tallies(old: CaseResults, others: Iterable[CaseResults]) -> tuple[Counter[str], Counter[str]]:
    """How many other prompts passed and failed each case. A far worse one tells nothing."""
    passes: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for other in others:
        kept = [r.status == "passed" for i, r in other.shown.items() if old.status(i) == "passed"]
        passes.update(i for i, result in other.shown.items() if result.status == "passed")
        if 2 * sum(kept) >= len(kept):
            failures.update(i for i, result in other.shown.items() if result.status == "failed")
    return passes, failures
