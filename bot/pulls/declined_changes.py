"""Which of a run's changes people undid, passed over or did not accept."""

import logging

from bot.errors import Refusal
from bot.markup import one_line
from bot.pulls.branch_records import BranchRecords
from bot.pulls.store.commit_messages import Position
from bot.run.candidate import Candidate
from bot.run.state import Run

log = logging.getLogger(__name__)


def declined_in(records: BranchRecords) -> list[str]:
    run, choice = records.run, records.origin.choice
    if len(run.iterations) < 2:
        return []
    gone = {*(run.choosing(run.candidate(choice)) if choice else run).turned_down}
    try:
        branch = records.branch
    except Refusal as error:
        log.info("only the record tells what was declined: %s", error)
        return [_described(one) for one in run.candidates if one.id in gone]
    gone |= {name for mark in branch.marks for name in _steps_to(run, mark.position)}
    gone = gone - _steps_to(run, branch.position) | {*branch.reverted}
    undone = [_described(one) for one in run.candidates if one.id in gone and one.n]
    return undone + [
        f"{one.reason} (in {one.path}, “{_excerpt(one.hunk.old)}” to “{_excerpt(one.hunk.new)}”)"
        for one in records.unaccepted()
    ]


def _steps_to(run: Run, position: Position) -> set[str]:
    return {one.id for one in run.lineage(run.candidate(position))} if position else set()


def _described(candidate: Candidate) -> str:
    return f"{candidate.key_change} (in {one_line(', '.join(candidate.changed), 200)})"


def _excerpt(lines: tuple[str, ...]) -> str:
    return one_line("".join(lines), 200)
