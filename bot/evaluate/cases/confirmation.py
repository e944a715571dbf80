"""Whether a gain on cases is more than chance."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, fsum, hypot
from statistics import fmean

from bot import limits
from bot.cached import cached_property
from bot.evaluate.cases.case import Case
from bot.evaluate.cases.chance import chance_of_fall, chance_of_gain, sign_test
from bot.evaluate.cases.results import (
    ERRORS,
    CaseResults,
    Figures,
    NonAnswer,
    are_comparable,
    difference,
    paired_figures,
)
from bot.evaluate.cases.split import FEWEST_TO_SPLIT, share_held_back
from bot.markup import counted

SIGNIFICANCE = 0.05
_FIRST_LEVEL = 0.04


@dataclass(frozen=True)
class PairedCounts:
    """Two prompts on the same cases. It holds no case's text."""

    cases: int  # those that were compared
    before: float  # the sum of the scores, in which a pass is 1
    after: float
    fixed: int  # those whose score rose
    broken: int
    errored: int  # under either prompt
    by_input: tuple[tuple[float, ...], ...]  # the differences, with inputs that are alike together
    possible_losses: tuple[float, ...] = ()  # on the cases that were left out, at worst
    figures: tuple[tuple[Figures, Figures], ...] = ()
    has_shares: bool = False  # some score is between 0 and 1
    left_out: int = 0  # those of `errored` that say nothing of the newer prompt
    non_answers_before: dict[NonAnswer, int] = field(default_factory=dict)
    non_answers_after: dict[NonAnswer, int] = field(default_factory=dict)

    @cached_property
    def differences(self) -> list[float]:
        """Rows whose inputs are alike rise and fall together, so the test counts them once."""
        return [max(-1, min(round(fsum(rows), 9), 1)) for rows in self.by_input]

    @cached_property
    def p(self) -> float:
        return chance_of_gain(self.differences)

    @property
    def p_at_worst(self) -> float:
        return chance_of_gain([*self.differences, *self.possible_losses])

    @property
    def rise(self) -> float:
        """Of the sum of the scores."""
        return round(self.after - self.before, 6)

    @property
    def is_worse(self) -> bool:
        """By a standard deviation or more."""
        spread = hypot(*(change for rows in self.by_input for change in rows))
        return self.rise < 0 and -self.rise >= spread - 1e-6

    @property
    def noun(self) -> str:
        return "score" if self.has_shares else "pass rate"

    @property
    def rates(self) -> str:
        if self.has_shares:
            return f"{self.before / self.cases:.2f} → {self.rate(self.after)}"
        return f"{self.rate(self.before)} → {self.rate(self.after)}"

    def rate(self, total: float) -> str:
        if self.has_shares:
            return f"{total / self.cases:.2f} ({counted(self.cases, 'case')})"
        return f"{total / self.cases:.0%} ({total:,.0f} of {self.cases:,})"

    @property
    def changes(self) -> str:
        if self.has_shares:
            return f"{self.fixed:,} better and {self.broken:,} worse"
        return f"{self.fixed:,} fixed and {self.broken:,} broken"

    def remarks(self, has_before: bool = True) -> list[str]:
        """Sentences on the cases that got no answer."""
        sentences = []
        if self.errored:
            left_out = f", and the rates leave out {self.left_out:,}" if self.left_out else ""
            sentences.append(f"{counted(self.errored, 'case')} ended in an error{left_out}.")
        for kind in sorted({*self.non_answers_before, *self.non_answers_after}):
            before = f"{self.non_answers_before.get(kind, 0):,} → " if has_before else ""
            after = self.non_answers_after.get(kind, 0)
            sentences.append(f"Replies that were {kind}, and so failed: {before}{after:,}.")
        return sentences


@dataclass(frozen=True)
class CaseConfirmation:
    counts: PairedCounts
    on_held_back: bool  # with none held back, the counts are of the shown cases
    shows_gain: bool  # if the cases are taken at face value
    exposure: str  # why they cannot be, as a clause
    doubt: str  # what is unknown and could undo the gain, as a clause
    figures: str
    sentence: str  # the figures, and what follows from them
    level: float  # the chance of a false finding that this test may take
    spoilt: str  # why the cases can prove nothing at all, as a clause

    def is_within(self, tolerance: float) -> bool:
        """Whether they rule out a fall in score as large as that."""
        differences = [*map(fmean, self.counts.by_input), *self.counts.possible_losses]
        return not self.spoilt and chance_of_fall(differences, tolerance) <= self.level


def paired_counts(cases: Sequence[Case], old: CaseResults, new: CaseResults) -> PairedCounts:
    errored = sum(old.status(case.id) in ERRORS or new.status(case.id) in ERRORS for case in cases)
    compared = [case for case in cases if are_comparable(new, old, case.id)]
    differences = [difference(new, old, case.id) for case in compared]
    by_input = defaultdict(list)
    for case, change in zip(compared, differences, strict=True):
        by_input[case.likeness].append(change)
    before, after = ([results.score(case.id) for case in compared] for results in (old, new))
    return PairedCounts(
        cases=len(compared),
        before=fsum(before),
        after=fsum(after),
        fixed=sum(change > 0 for change in differences),
        broken=sum(change < 0 for change in differences),
        errored=errored,
        by_input=tuple(map(tuple, by_input.values())),
        possible_losses=tuple(filter(None, (_at_worst(new, old, case.id) for case in cases))),
        figures=paired_figures(old, new, (case.id for case in compared)),
        has_shares=any(0 < score < 1 for score in (*before, *after)),
        left_out=len(cases) - len(compared),
        non_answers_before=_non_answers(compared, old),
        non_answers_after=_non_answers(compared, new),
    )


def _at_worst(new: CaseResults, old: CaseResults, case_id: str) -> float:
    if old.status(case_id) in ERRORS:
        return 0 if new.status(case_id) in ERRORS else new.score(case_id) - 1
    return -old.score(case_id) if new.status(case_id) == "not reached" else 0


def _non_answers(cases: Sequence[Case], results: CaseResults) -> dict[NonAnswer, int]:
    return dict(Counter(kind for case in cases if (kind := results.non_answer(case.id))))


def level_after(misses: int) -> float:
    """All of these add up to 5%. Only a miss uses one up, since a false gain is one's last test."""
    return (SIGNIFICANCE - _FIRST_LEVEL) / (misses * (misses + 1)) if misses else _FIRST_LEVEL


def conclude(
    every: PairedCounts, unseen: PairedCounts, share: float, misses: int, is_drafted: bool
) -> CaseConfirmation:
    """`share` is that of the file which was tested as held back: 0 if the counts are of shown."""
    counts, level = unseen if unseen.cases else every, level_after(misses)
    exposed = every.cases - unseen.cases
    shows_gain = min(every.p, unseen.p) <= _FIRST_LEVEL if share else every.rise > 0
    exposure = ""
    if is_drafted or not share:
        exposure = "the cases are model-written" if is_drafted else "no case is held back"
    elif exposed > unseen.cases or (exposed and unseen.p > _FIRST_LEVEL):
        exposure = f"{counted(exposed, 'held-back case')} reached a role or stand in the prompt"
    elif unseen.p > level:
        exposure = f"the held-back cases have turned down {counted(misses, 'earlier winner')}"
    doubt = ""
    if share and unseen.p <= level < unseen.p_at_worst:
        doubt = (
            f"{counted(unseen.left_out, 'held-back case')} got no reply, and could undo the gain"
        )
    figures = [
        f"The {counts.noun} on {'held-back' if share else 'shown'} cases went {counts.rates}: "
        + counts.changes
        + (f" ({'p < 0.001' if counts.p < 0.001 else f'p = {counts.p:.3f}'})." if share else "."),
        *counts.remarks(),
        *[f"{exposed:,} had been seen, and prove nothing."] * (exposed > 0),
    ]
    advice = []
    if counts.rise <= 0:
        advice.append("That is no gain.")
    elif exposure or not shows_gain:
        if share:
            after = f", since they have turned down {counted(misses, 'winner')}" if misses else ""
            advice.append(f"It takes p ≤ {level:.2g} to confirm{after}.")
        if not exposed and (needed := _cases_needed(counts, share, level)):
            advice.append(f"Confirming such a gain would take about {needed:,} real cases.")
    sentences = " ".join(figures), " ".join(figures + advice)
    spoilt = exposure if is_drafted or not share or exposed > unseen.cases else ""
    return CaseConfirmation(
        counts, bool(share), shows_gain, exposure, doubt, *sentences, level, spoilt
    )


def _cases_needed(counts: PairedCounts, share: float, level: float) -> int | None:
    """The size of file at which these rates of fixes and breaks would pass the test."""
    changes = [change for rows in counts.by_input for change in rows]
    # So many changes of one size have the same sum and the same spread.
    unit = fsum(it * it for it in changes) / fsum(map(abs, changes))
    fixed, broken = (fsum(max(sign * it, 0) for it in changes) / unit for sign in (1, -1))
    size = max(FEWEST_TO_SPLIT, round(counts.cases / share) + 1 if share else 0)
    while size <= limits.CASES:
        scale = size * (share or share_held_back(size)) / counts.cases
        if sign_test(int(fixed * scale), ceil(broken * scale)) <= level:
            return size
        size = ceil(size * 1.1 / 5) * 5
    return None
