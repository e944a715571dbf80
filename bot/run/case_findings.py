"""What a run on cases has to tell the user. Of held-back cases it holds only counts."""

from dataclasses import dataclass

from bot.evaluate.cases.confirmation import PairedCounts
from bot.evaluate.cases.findings import Example


@dataclass(frozen=True, kw_only=True)
class CaseFindings:
    shown: int
    held_back: int
    # Before and after. With `iterations=0` these are of all cases, and "before" is the base
    # branch's prompt, or the same prompt if `has_before` is false. Otherwise they are of the
    # held-back cases, or of the shown ones where none is held back.
    counts: PairedCounts | None = None
    has_before: bool = True
    fixed: tuple[Example, ...] = ()  # some of them
    broken: tuple[Example, ...] = ()
    broken_count: int = 0  # among the shown cases, which is more than are listed only if very many
    failing: tuple[Example, ...] = ()  # some that the head still fails
    doubtful: tuple[Example, ...] = ()
