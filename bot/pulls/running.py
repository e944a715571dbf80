"""Takes a run from its opening to its result on the pull request."""

import logging
from contextlib import closing
from dataclasses import dataclass, replace

from bot.errors import Refusal
from bot.hosts.reopening import reopen
from bot.loop.engine import play
from bot.loop.events import Event
from bot.pulls.branch_records import BranchRecords
from bot.pulls.command_result import CommandResult
from bot.pulls.conclusion import conclude
from bot.pulls.context import CommandContext
from bot.pulls.origin import Origin
from bot.pulls.place import PullPlace
from bot.pulls.publisher import Publisher
from bot.pulls.store.run_branch import RunBranch
from bot.pulls.store.run_reader import StoredRun
from bot.run.state import Run
from bot.target.boundary import Boundary

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PullRun:
    run: Run
    boundary: Boundary
    origin: Origin
    stored: StoredRun | None = None


def carry_out(context: CommandContext, opened: PullRun) -> CommandResult:
    clone, run = context.clone, opened.run
    if run.options.iterations == 0:  # a record does not keep these
        run = replace(run, base_files=clone.fetch_base().texts(run.brief.target.paths))
    branch = RunBranch(clone, run, opened.origin, opened.stored)
    publisher = Publisher(context, branch)

    def listen(event: Event) -> None:
        publisher(event)
        context.control.listener(event)

    if run.status == "running":  # otherwise it crashed after its closing commit
        with closing(publisher):
            control = replace(context.control, listener=listen)
            run = play(run, replace(context, control=control).loop(run, opened.boundary))
            publisher.await_push()
            if run.iterations:
                branch.close(run)
    return conclude(context, run, publisher)


def interrupted(context: CommandContext, sha: str | None) -> PullRun | None:
    """The run that this very command was working on when its process died, if any."""
    clone = context.clone
    for number in clone.runs.keys() & {clone.latest_run, context.request.run}:
        try:
            records = BranchRecords(context, number)
        except Refusal as error:
            if context.comments.find("trajectory"):
                raise  # this command had begun, and starting again would pay for it twice
            log.info("%s is not resumable: %s", clone.runs[number], error)
            continue
        if records.origin.command == context.request.key:
            log.info("resuming from iteration %d", len(records.run.iterations) - 1)
            place = PullPlace.of(context, records.origin, sha)
            return PullRun(*reopen(place, records), records.origin, records)
    return None
