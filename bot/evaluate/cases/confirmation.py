"""Whether a gain on cases is more than chance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, comb

from bot import limits
from bot.evaluate.cases.case import Case
from bot.evaluate.cases.results import ERRORS, CaseResults, NonAnswer, difference
from bot.evaluate.cases.split import FEWEST_TO_SPLIT, default_share
from bot.markup import counted

SIGNIFICANCE = 0.05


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
    left_out: int = 0  # those of `errored` that say nothing of the newer prompt
    non_answers_before: dict[NonAnswer, int] = field(default_factory=dict)
    non_answers_after: dict[NonAnswer, int] = field(default_factory=dict)

    @property
    def rates(self) -> str:
        def rate(passes: int) -> str:
            return f"{passes / self.cases:.0%} ({passes:,} of {self.cases:,})"

        return f"{rate(self.before)} → {rate(self.after)}"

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
    is_confirmed: bool
    counts: PairedCounts
    on_held_back: bool  # with none held back, the counts are of the shown cases
    uses: int  # the prompts that have been tested on the held-back cases, this one included
    cases_needed: int | None  # in the whole file; None if confirmed, or if no number would do
    sentence: str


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
    # Rows that share an input rise and fall together, so the test counts them once.
    by_input: Counter[str] = Counter()
    for case, change in zip(compared, differences, strict=True):
        by_input[case.input] += change
    return PairedCounts(
        cases=len(compared),
        before=sum(before == "passed" for _, before in pairs),
        after=sum(after == "passed" for after, _ in pairs),
        fixed=differences.count(1),
        broken=differences.count(-1),
        errored=errored,
        p=sign_test(sum(n > 0 for n in by_input.values()), sum(n < 0 for n in by_input.values())),
        left_out=len(cases) - len(compared),
        non_answers_before=_non_answers(compared, old),
        non_answers_after=_non_answers(compared, new),
    )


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


def conclude(counts: PairedCounts, share: float, uses: int, is_drafted: bool) -> CaseConfirmation:
    """`share` is that of the file which was tested as held back: 0 if the counts are of shown."""
    is_confirmed = bool(share) and not is_drafted and counts.p <= SIGNIFICANCE
    needed = None if is_confirmed else _cases_needed(counts, share)
    sentences = [
        f"The pass rate on {'held-back' if share else 'shown'} cases went {counts.rates}: "
        f"{counts.fixed:,} fixed and {counts.broken:,} broken"
        + (f" ({'p < 0.001' if counts.p < 0.001 else f'p = {counts.p:.3f}'})." if share else ".")
    ]
    sentences += counts.remarks()
    if counts.fixed <= counts.broken:
        sentences.append("That is no gain.")
    elif not is_confirmed:
        sentences.append(_obstacle(share, is_drafted))
    if needed:
        sentences.append(f"Confirming such a gain would take about {needed:,} real cases.")
    if uses:
        sentences.append(f"The held-back cases have been used {counted(uses, 'time')}.")
    return CaseConfirmation(is_confirmed, counts, bool(share), uses, needed, " ".join(sentences))


def _obstacle(share: float, is_drafted: bool) -> str:
    if is_drafted:
        return "The cases are model-written, so they confirm nothing."
    if not share:
        return "No case was held back, so the prompt may only fit the cases that it was shown."
    return "That could be chance."


def _cases_needed(counts: PairedCounts, share: float) -> int | None:
    """The size of file at which these rates of fixes and breaks would pass the test."""
    if counts.fixed <= counts.broken:
        return None
    size = max(FEWEST_TO_SPLIT, round(counts.cases / share) + 1 if share else 0)
    while size <= limits.CASES:
        scale = size * (share or default_share(size)) / counts.cases
        if sign_test(int(counts.fixed * scale), ceil(counts.broken * scale)) <= SIGNIFICANCE:
            return size
        size = ceil(size * 1.1 / 5) * 5
    return None
