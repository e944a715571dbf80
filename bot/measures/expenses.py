"""What a case costs, and how long it takes. Both are reported, and guard nothing."""

from collections.abc import Sequence
from statistics import fmean
from typing import ClassVar

from bot.evaluate.cases.results import Figures, paired_figures
from bot.markup import counted
from bot.measures.case_views import dollars_per_thousand, in_seconds
from bot.measures.cases import Cases
from bot.measures.measure import Record, Unranked
from bot.measures.trial import Fresh
from bot.roles.informant import Audience
from bot.run.candidate import Candidate
from bot.run.findings import Finding

Pairs = Sequence[tuple[Figures, Figures]]


class Expense(Unranked[Record]):
    """A number that the cases' runs give anyway. `goal.py` has those that rank."""

    UNIT: ClassVar[str]

    def amount(self, figures: Figures) -> float:
        return figures.usd if self.KEY == "cost" else figures.seconds

    def written(self, amount: float) -> str:
        return dollars_per_thousand(amount) if self.KEY == "cost" else in_seconds(amount)

    @property
    def cases(self) -> Cases:
        return Cases(self.run, self.profile, self.given)

    def applies(self) -> bool:
        return self.cases.applies() and self.options.goal != self.KEY

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        return self._reported(self.cases.version(fresh.old), self.cases.version(fresh.new))

    def survey(self) -> Finding | None:
        return self._reported(*self.cases.compared())

    def _reported(self, old: str, new: str) -> Finding:
        pairs = paired_figures(self.cases.runner.results(old), self.cases.runner.results(new))
        said = f"{self.amounts(pairs)}, over {counted(len(pairs), 'case')}."
        return Finding(standing="level", said=said if pairs else "Not known.")

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        return ""

    def cell(self, candidate: Candidate) -> str:
        return self.amounts(self.pairs(candidate, candidate))

    def from_to(self, new: Candidate, old: Candidate) -> str:
        return self.amounts(self.pairs(new, old)) or "not known"

    def change(self, new: Candidate, old: Candidate) -> str:
        return ""

    def pairs(self, new: Candidate, old: Candidate) -> Pairs:
        before, after = self.cases.recorded(old), self.cases.recorded(new)
        return paired_figures(before, after) if before and after else ()

    def means(self, pairs: Pairs) -> tuple[float, float]:
        before, after = (fmean(map(self.amount, side)) for side in zip(*pairs, strict=True))
        return before, after

    def amounts(self, pairs: Pairs) -> str:
        """Before and after, on the same cases."""
        if not pairs:
            return ""
        before, after = self.means(pairs)
        if all(old is new for old, new in pairs):
            return f"{self.written(after)} {self.UNIT}"
        differs = before and self.written(before) != self.written(after)
        share = f" ({after / before - 1:+.0%})" if differs else ""
        return f"{self.written(before)} → {self.written(after)} {self.UNIT}{share}"


class Cost(Expense[None]):
    KEY, TITLE, UNIT = "cost", "Cost", "per 1,000 cases"


class Latency(Expense[None]):
    KEY, TITLE, UNIT = "latency", "Latency", "a case"
