"""Which of a run's changes people undid, passed over or did not accept."""

import logging

from bot.errors import Refusal
from bot.markup import one_line
from bot.pulls.branch_state import BranchState
from bot.pulls.context import CommandContext
from bot.pulls.reopening import for_landing
from bot.pulls.review_store import ReviewStore
from bot.pulls.store.commit_messages import Position
from bot.pulls.store.run_reader import StoredRun
from bot.pulls.suggestions import proposals, untouched
from bot.run.candidate import Candidate
from bot.run.state import Run

log = logging.getLogger(__name__)


def declined_in(context: CommandContext, stored: StoredRun) -> list[str]:
    run = stored.run
    if len(run.iterations) < 2:
        return []
    gone = {*(run.choosing(run.candidate(run.choice)) if run.choice else run).turned_down}
    try:
        branch = BranchState(context.clone, loaded := for_landing(context.clone, stored).run)
    except Refusal as error:
        log.info("only the record tells what was declined: %s", error)
        return [_described(one) for one in run.candidates if one.id in gone]
    gone |= {name for mark in branch.marks for name in _steps_to(run, mark.position)}
    gone = gone - _steps_to(run, branch.position) | {*branch.reverted}
    undone = [_described(one) for one in run.candidates if one.id in gone and one.n]
    return undone + unaccepted(context, stored, loaded, branch)


def unaccepted(
    context: CommandContext, stored: StoredRun, run: Run, branch: BranchState
) -> list[str]:
    """The suggestions of the run's last command whose lines are still as they were."""
    assert run.origin is not None
    if stored.run.options.apply != "suggest" or not run.has_gain:
        return []
    posted = ReviewStore(context).suggested(run.origin.command)
    before = run.baseline.files
    offered = [one for one in proposals(run, before, run.head.files) if one.digest in posted]
    return [
        f"{one.reason} (in {one.path}, “{_excerpt(one.hunk.old)}” to “{_excerpt(one.hunk.new)}”)"
        for one in untouched(offered, before, branch.texts)
    ]


def _steps_to(run: Run, position: Position) -> set[str]:
    return {one.id for one in run.lineage(run.candidate(position))} if position else set()


def _described(candidate: Candidate) -> str:
    return f"{candidate.key_change} (in {one_line(', '.join(candidate.changed), 200)})"


def _excerpt(lines: tuple[str, ...]) -> str:
    return one_line("".join(lines), 200)
