"""With a `goal`, cost or latency ranks above the score, which may fall by `tolerance`."""

from dataclasses import dataclass
from math import sqrt
from typing import ClassVar

from bot.evaluate.cases.chance import cases_to_rule_out, chance_of_gain
from bot.evaluate.cases.confirmation import CaseConfirmation, level_after
from bot.evaluate.cases.results import paired_figures
from bot.evaluate.cases.runner import MOST_RUNS_PER_PROMPT
from bot.measures.cases import Cases
from bot.measures.expenses import Cost, Expense, Latency, Pairs
from bot.measures.forecast import Estimate, Forecast
from bot.measures.measure import Comparison
from bot.measures.trial import Fresh, Trial
from bot.roles.informant import CANDIDATE, DROPPED, HEAD, Audience
from bot.run.candidate import Candidate
from bot.run.findings import Finding

_SAMPLES = (32, 96, 288, MOST_RUNS_PER_PROMPT)  # shown cases, for as long as a candidate may win
_SEARCH_LEVEL = 0.05


@dataclass(frozen=True, kw_only=True)
class Saving:
    amount: float = 0  # for a case, since the seed; a change within the noise adds nothing
    loses_too_much: bool = False  # of the baseline's score


class _Goal(Expense[Saving]):
    RECORD, PROMPTS = Saving, (*Cases.PROMPTS, "goal")
    LEAST: ClassVar[float]  # a smaller share is no saving
    DRIFTS: ClassVar[bool]  # so a figure from another time proves nothing

    def applies(self) -> bool:
        return self.cases.applies() and self.options.goal == self.KEY

    def take(self, trial: Trial) -> Saving:
        if (parent := self.run.find(trial.candidate.parent)) is None:
            return Saving()
        runner, new = self.cases.runner, self.cases.version(trial.candidate)
        baseline = self.cases.version(self.run.baseline)
        allowance = self._allowed_fall() * min(len(runner.shown), _SAMPLES[-1])
        measuring = runner.afresh() if self.DRIFTS and self.run.resumed_at > 1 else runner
        for size in sorted({min(size, len(runner.shown)) for size in _SAMPLES}):
            sample = runner.shown[:size]  # a random one, as they are in the order of their ids
            pairs = measuring.compare_on(self.cases.version(parent), new, sample).figures
            before, after = self.means(pairs) if pairs else (0, 0)
            if after >= before * (1 - self.LEAST):
                break
            if runner.compare_on(baseline, new, sample).rise < -allowance:
                return Saving(loses_too_much=True)
        either_way = (pairs, [pair[::-1] for pair in pairs])
        is_clear = any(self._saves(it, _SEARCH_LEVEL) for it in either_way)
        return Saving(amount=(self.of(parent) or Saving()).amount + is_clear * (before - after))

    def _allowed_fall(self) -> float:
        """Less than `tolerance`, since the held-back cases need the rest to rule out chance."""
        tolerance, held_back = self.options.tolerance, len(self.cases.runner.held_back)
        return max(tolerance / 2, tolerance - 2 * sqrt(tolerance / max(held_back, 1)))

    def _saves(self, pairs: Pairs, level: float) -> bool:
        before, after = self.means(pairs) if pairs else (0, 0)
        if after >= before * (1 - self.LEAST):
            return False
        amounts = ((self.amount(old) * (1 - self.LEAST), self.amount(new)) for old, new in pairs)
        # As shares, so that one call that hangs does not drown the others.
        return (
            chance_of_gain([(old - new) / max(old, new, before) for old, new in amounts]) <= level
        )

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        after, before = self.of(new), self.of(old)
        if after is None or before is None:
            return Comparison()
        if after.loses_too_much:
            loss = "its score falls too far to be shown within `tolerance`"
            return Comparison(before.loses_too_much - 1, loss, is_final=True)
        lead = 1 if before.loses_too_much else after.amount - before.amount
        return Comparison.by(lead, f"its {self.KEY} is higher")

    def has_room(self, candidate: Candidate) -> bool:
        return True

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        """The score's test is made here, so that a failure uses up the held-back cases' chances."""
        if not decides:
            return super().confirm(fresh, decides)
        runner, tolerance = self.cases.runner, self.options.tolerance
        old, new = (self.cases.version(one) for one in (fresh.old, fresh.new))
        is_stale = self.DRIFTS and any(runner.results(it).held_back for it in (old, new))
        found = self.cases.on_held_back(fresh)
        counts = (
            runner.afresh().compare_on(old, new, runner.held_back) if is_stale else found.counts
        )
        amounts = self.amounts(counts.figures) or "not known"
        said = f"On the {'held-back' if found.on_held_back else 'shown'} cases: {amounts}."
        why = ""
        if not self._saves(counts.figures, level_after(0)):
            why = "the cases do not show the saving again"
        elif not found.spoilt:
            said += f" {self._about_the_score(found)}"
            if not found.is_within(tolerance):
                why = f"the held-back cases cannot rule out a fall in score of {tolerance:g}"
        return Finding(
            standing="level" if why else "better",
            said=said,
            why=why,
            change=f"{self.KEY} {amounts}",
            is_private=True,
            exposure=found.spoilt,
        )

    def _about_the_score(self, found: CaseConfirmation) -> str:
        counts, tolerance = found.counts, self.options.tolerance
        if found.is_within(tolerance):
            return f"They rule out a fall in score of {tolerance:g} or more."
        said = f"The {counts.noun} went {counts.rates}, and may have fallen by {tolerance:g}."
        if len(counts.by_input) < (needed := cases_to_rule_out(tolerance, found.level)):
            said += f" Ruling that out takes {needed:,} held-back cases, even if none changes."
        return said

    def survey(self) -> Finding | None:
        self.cases.runner.compare_on_all(*self.cases.compared())  # it is asked before the cases
        return super().survey()

    def method(self, audience: Audience) -> str:
        return f"The goal of this run is a lower {self.KEY}."

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        """From the shown cases alone."""
        if whose not in (CANDIDATE, HEAD, DROPPED):
            return ""
        runner, parent = self.cases.runner, self.run.find(candidate.parent) or candidate
        old, new = (runner.results(self.cases.version(one)) for one in (parent, candidate))
        amounts = self.amounts(paired_figures(old, new, new.shown))
        return amounts and f"{self.title}, on {whose}: {amounts}"

    def cell(self, candidate: Candidate) -> str:
        """Against its parent, on the cases that both ran."""
        parent = self.run.find(candidate.parent)
        if parent is None or not (pairs := self.pairs(candidate, parent)):
            return super().cell(candidate)
        before, after = self.means(pairs)
        return f"{after / before - 1:+.0%}" if before else self.written(after)

    def change(self, new: Candidate, old: Candidate) -> str:
        return (amounts := self.amounts(self.pairs(new, old))) and f"{self.KEY} {amounts}"

    def cost(self, forecast: Forecast) -> Estimate:
        options = self.options
        if not options.iterations:
            return Estimate()
        held_back = self.cases.inputs_held_back
        needed = cases_to_rule_out(options.tolerance, self.cases.next_level)
        facts = [f"Ranks by {self.KEY}. The score may fall by at most {options.tolerance:g}."]
        if held_back < needed:
            facts.append(
                f"Showing that for an unchanged score takes {needed:,} held-back cases, and this "
                f"run has {held_back:,}. Add cases, or raise `held_back` or `tolerance`."
            )
        return Estimate(facts=tuple(facts))


class CostGoal(_Goal):
    KEY, TITLE, COLUMN, UNIT = Cost.KEY, Cost.TITLE, Cost.TITLE, Cost.UNIT
    LEAST, DRIFTS = 0.01, False


class LatencyGoal(_Goal):
    KEY, TITLE, COLUMN, UNIT = Latency.KEY, Latency.TITLE, Latency.TITLE, Latency.UNIT
    LEAST, DRIFTS = 0.05, True
