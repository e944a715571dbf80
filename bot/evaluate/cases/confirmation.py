"""Whether a gain on cases is more than chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, comb

from bot import limits
from bot.evaluate.cases.case import Case
from bot.evaluate.cases.results import ERRORS, CaseResults, NonAnswer, Status, difference
from bot.evaluate.cases.split import FEWEST_TO_SPLIT, default_share
from bot.markup import counted

SIGNIFICANCE = 0.05
_FIRST_LEVEL = 0.04


@dataclass(frozen=True)
class PairedCounts:
    """Two prompts on the same cases. It holds no case's text."""

    cases: int  # those that were compared
    before: int  # passes
    after: int
    fixed: int
    broken: int
    errored: int  # under either prompt
    p: float
    p_at_worst: float = 0  # if each case that was left out, and could have broken, did
    left_out: int = 0  # those of `errored` that say nothing of the newer prompt
    non_answers_before: dict[NonAnswer, int] = field(default_factory=dict)
    non_answers_after: dict[NonAnswer, int] = field(default_factory=dict)

    @property
    def rates(self) -> str:
        return f"{self.rate(self.before)} → {self.rate(self.after)}"

    def rate(self, passes: int) -> str:
        return f"{passes / self.cases:.0%} ({passes:,} of {self.cases:,})"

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

    @property
    def is_confirmed(self) -> bool:
        return self.shows_gain and not (self.exposure or self.doubt)


def paired_counts(cases: Sequence[Case], old: CaseResults, new: CaseResults) -> PairedCounts:
    errored = sum(old.status(case.id) in ERRORS or new.status(case.id) in ERRORS for case in cases)
    # An error under the older prompt would flatter the newer one, which answers for its own.
    compared = [
        case
        for case in cases
        if old.status(case.id) not in ERRORS and new.status(case.id) != "not reached"
    ]
    pairs = [(new.status(case.id), old.status(case.id)) for case in compared]
    differences = [difference(*pair) for pair in pairs]
    # Rows whose inputs are alike rise and fall together, so the test counts them once.
    by_input: Counter[str] = Counter()
    for case, change in zip(compared, differences, strict=True):
        by_input[case.likeness] += change
    ups, downs = sum(n > 0 for n in by_input.values()), sum(n < 0 for n in by_input.values())
    unknown = sum(_may_have_broken(new.status(case.id), old.status(case.id)) for case in cases)
    return PairedCounts(
        cases=len(compared),
        before=sum(before == "passed" for _, before in pairs),
        after=sum(after == "passed" for after, _ in pairs),
        fixed=differences.count(1),
        broken=differences.count(-1),
        errored=errored,
        p=sign_test(ups, downs),
        p_at_worst=sign_test(ups, downs + unknown),
        left_out=len(cases) - len(compared),
        non_answers_before=_non_answers(compared, old),
        non_answers_after=_non_answers(compared, new),
    )


def _may_have_broken(new: Status | None, old: Status | None) -> bool:
    return (old, new) == ("passed", "not reached") or (old in ERRORS and new == "failed")


def _non_answers(cases: Sequence[Case], results: CaseResults) -> dict[NonAnswer, int]:
    return dict(Counter(kind for case in cases if (kind := results.non_answer(case.id))))


def sign_test(fixed: int, broken: int) -> float:
    """The exact chance of so many fixes or more, if a fix and a break were equally likely."""
    changed = fixed + broken
    ways, term = 0, comb(changed, broken)
    for breaks in range(broken, -1, -1):
        ways += term
        term = term * breaks // (changed - breaks + 1)
    return ways / (1 << changed)


def level_after(misses: int) -> float:
    """All of these add up to 5%. Only a miss uses one up, since a false gain is one's last test."""
    return (SIGNIFICANCE - _FIRST_LEVEL) / (misses * (misses + 1)) if misses else _FIRST_LEVEL


def conclude(
    every: PairedCounts, unseen: PairedCounts, share: float, misses: int, is_drafted: bool
) -> CaseConfirmation:
    """`share` is that of the file which was tested as held back: 0 if the counts are of shown."""
    counts, level = unseen if unseen.cases else every, level_after(misses)
    exposed = every.cases - unseen.cases
    shows_gain = min(every.p, unseen.p) <= _FIRST_LEVEL if share else every.fixed > every.broken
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
        f"The pass rate on {'held-back' if share else 'shown'} cases went {counts.rates}: "
        f"{counts.fixed:,} fixed and {counts.broken:,} broken"
        + (f" ({'p < 0.001' if counts.p < 0.001 else f'p = {counts.p:.3f}'})." if share else "."),
        *counts.remarks(),
        *[f"{exposed:,} had been seen, and prove nothing."] * (exposed > 0),
    ]
    said = []
    if counts.fixed <= counts.broken:
        said.append("That is no gain.")
    elif exposure or not shows_gain:
        said += [f"It takes p ≤ {level:.2g} to confirm."] * (share > 0)
        needed = _cases_needed(counts, share, level) if not exposed else None
        said += (
            [f"Confirming such a gain would take about {needed:,} real cases."] if needed else []
        )
    sentences = " ".join(figures), " ".join(figures + said)
    return CaseConfirmation(counts, bool(share), shows_gain, exposure, doubt, *sentences)


def _cases_needed(counts: PairedCounts, share: float, level: float) -> int | None:
    """The size of file at which these rates of fixes and breaks would pass the test."""
    if counts.fixed <= counts.broken:
        return None
    size = max(FEWEST_TO_SPLIT, round(counts.cases / share) + 1 if share else 0)
    while size <= limits.CASES:
        scale = size * (share or default_share(size)) / counts.cases
        if sign_test(int(counts.fixed * scale), ceil(counts.broken * scale)) <= level:
            return size
        size = ceil(size * 1.1 / 5) * 5
    return None
