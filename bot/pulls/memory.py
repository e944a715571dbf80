"""What a new run takes over from the pull request's earlier runs."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from bot.config.schema import Options
from bot.errors import Refusal
from bot.markup import first_few
from bot.pulls.branch_state import fetch_marks
from bot.pulls.command_words import stored_words
from bot.pulls.context import CommandContext
from bot.pulls.declined_changes import declined_in
from bot.pulls.pull_clone import PullClone
from bot.pulls.store.run_reader import StoredRun, read_run, run_refs
from bot.run.brief import Brief
from bot.run.instructions import Instruction, read_instructions, with_instructions
from bot.run.state import Run
from bot.target.definition import Target

log = logging.getLogger(__name__)

RUNS_LOOKED_BACK = 5
MOST_DECLINED = 20
_SAID_OF = "Said of "


def remembering(run: Run, context: CommandContext) -> Run:
    earlier, brief = _EarlierRuns(context.clone), run.brief
    if latest := next(iter(earlier), None):
        instructions = carried_instructions(latest.run.brief, brief.target)
        declined = [*latest.run.brief.declined, *declined_in(context, latest)]
        if undone := _undone_before(latest, earlier, context.clone):
            declined += declined_in(context, undone)
        brief = replace(
            brief,
            instructions=with_instructions(instructions, brief.instructions),
            declined=tuple(dict.fromkeys(declined))[-MOST_DECLINED:],
        )
    if not brief.options.criteria:
        fitting = (one.run for one in earlier if has_criteria_for(one.run, brief.target))
        if source := next(fitting, None):
            kept = Options(criteria=source.options.criteria, primary=source.options.primary)
            options = brief.options.overlaid(kept)
            brief = replace(brief, options=options, criteria_from=source.brief.criteria_from)
    return replace(run, brief=brief).noting(*earlier.notices)


def earlier_misses(clone: PullClone) -> tuple[str, ...]:
    """All runs share the held-back cases' chance of a false gain, and `fresh=true` resets none."""
    return tuple(
        dict.fromkeys(it for run in _EarlierRuns(clone).every() for it in run.held_back_misses)
    )


def carried_instructions(earlier: Brief, target: Target) -> list[Instruction]:
    """ "No jargon" holds for any file, and "lose the table" does not. The roles can tell which."""
    given = [*read_instructions(stored_words(earlier).lasting), *earlier.instructions]
    lasting = [Instruction(one.text, given_at=0) for one in given if not one.refers_to]
    named = earlier.target.named
    if not named or {*target.paths} <= {*earlier.target.paths}:
        return lasting
    scope = f"{_SAID_OF}{first_few(named, 3)}, and to hold elsewhere only if it is a general rule: "
    return [
        one if one.text.startswith(_SAID_OF) else replace(one, text=scope + one.text)
        for one in lasting
    ]


def has_criteria_for(earlier: Run, target: Target) -> bool:
    written_for = {*earlier.brief.target.paths, *earlier.head.changed}
    return earlier.brief.criteria_from != "config" and {*target.paths} <= written_for


def _undone_before(latest: StoredRun, runs: "_EarlierRuns", clone: PullClone) -> StoredRun | None:
    """An `undo` reaches back past the runs that landed nothing."""
    if runs.count < 2 or clone.pull.is_fork:
        return None
    marks = fetch_marks(clone)[1]
    if not (marks and marks[0].is_undo) or marks[0].run == latest.number:
        return None
    return next((one for one in runs if one.number == marks[0].run), None)


class _EarlierRuns:
    """Newest first, back to the last `fresh=true`. Each is fetched when it is first needed."""

    def __init__(self, clone: PullClone) -> None:
        self._clone = clone
        self._refs = dict(run_refs(clone.git, clone.pull.number))
        self._read = cache(self._read_anew)
        self.count = len(self._refs)
        self.notices: list[str] = []

    def __iter__(self) -> Iterator[StoredRun]:
        numbers = sorted(self._refs, reverse=True)[:RUNS_LOOKED_BACK]
        for stored in filter(None, map(self._read, numbers)):
            assert stored.run.origin is not None
            if stored.run.brief.target.kind != "pasted":  # what was said of it ends with it
                yield stored
            if stored.run.origin.overrides.get("fresh"):
                return

    def every(self) -> Iterator[Run]:
        return (stored.run for stored in map(self._read, self._refs) if stored)

    def _read_anew(self, number: int) -> StoredRun | None:
        try:
            return read_run(self._clone, number, self._refs[number])
        except Refusal as error:
            log.info("run %d is forgotten: %s", number, error)
            self.notices.append(f"Run {number} cannot be read, so its instructions are forgotten.")
            return None
