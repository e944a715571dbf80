"""What a new run takes over from the pull request's earlier runs."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from bot.errors import Refusal
from bot.hosts.starting import with_criteria_of, with_instructions_of
from bot.pulls.branch_records import BranchRecords
from bot.pulls.branch_state import fetch_marks
from bot.pulls.context import CommandContext
from bot.pulls.declined_changes import declined_in
from bot.run.state import Run
from bot.target.definition import Target

log = logging.getLogger(__name__)

RUNS_LOOKED_BACK = 5
MOST_DECLINED = 20


def remembering(run: Run, context: CommandContext) -> Run:
    earlier, brief = _EarlierRuns(context), run.brief
    if latest := next(iter(earlier), None):
        brief = with_instructions_of(latest.run.brief, brief)
        declined = [*latest.run.brief.declined, *declined_in(latest)]
        if undone := earlier.undone_before(latest):
            declined += declined_in(undone)
        brief = replace(brief, declined=tuple(dict.fromkeys(declined))[-MOST_DECLINED:])
    if not brief.options.criteria:
        fitting = (one.run for one in earlier if _has_criteria_for(one.run, brief.target))
        if source := next(fitting, None):
            brief = with_criteria_of(source.brief, brief)
    return replace(run, brief=brief).noting(*earlier.notices)


def earlier_misses(context: CommandContext) -> tuple[str, ...]:
    """All runs share the held-back cases' chance of a false gain, and `fresh=true` resets none."""
    runs = _EarlierRuns(context).every()
    return tuple(dict.fromkeys(miss for run in runs for miss in run.held_back_misses))


def _has_criteria_for(earlier: Run, target: Target) -> bool:
    written_for = {*earlier.brief.target.paths, *earlier.head.changed}
    return earlier.brief.criteria_from != "config" and {*target.paths} <= written_for


class _EarlierRuns:
    """Newest first, back to the last `fresh=true`. Each is fetched when it is first needed."""

    def __init__(self, context: CommandContext) -> None:
        self._context = context
        self._numbers = sorted(context.clone.runs)
        self._read = cache(self._read_anew)
        self.notices: list[str] = []

    def __iter__(self) -> Iterator[BranchRecords]:
        numbers = reversed(self._numbers[-RUNS_LOOKED_BACK:])
        for records in filter(None, map(self._read, numbers)):
            if records.run.brief.target.kind != "pasted":  # what was said of it ends with it
                yield records
            if records.origin.is_fresh:
                return

    def every(self) -> Iterator[Run]:
        return (records.run for records in map(self._read, self._numbers) if records)

    def undone_before(self, latest: BranchRecords) -> BranchRecords | None:
        """An `undo` reaches back past the runs that landed nothing."""
        clone = self._context.clone
        if len(self._numbers) < 2 or clone.pull.is_fork:
            return None
        _, marks = fetch_marks(clone)
        if not (marks and marks[0].is_undo) or marks[0].run == latest.origin.number:
            return None
        return next((one for one in self if one.origin.number == marks[0].run), None)

    def _read_anew(self, number: int) -> BranchRecords | None:
        try:
            return BranchRecords(self._context, number)
        except Refusal as error:
            log.info("run %d is forgotten: %s", number, error)
            self.notices.append(f"Run {number} cannot be read, so its instructions are forgotten.")
            return None
