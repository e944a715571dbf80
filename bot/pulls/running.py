"""Takes a run from its opening to its result on the pull request."""

import logging
from collections.abc import Callable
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
from bot.pulls.parse.keys import Keys
from bot.pulls.place import PullPlace
from bot.pulls.publisher import Publisher
from bot.pulls.store.run_branch import RunBranch
from bot.pulls.store.run_reader import StoredRun, read_run, run_refs
from bot.run.state import Run
from bot.target.boundary import Boundary

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PullRun:
    run: Run
    boundary: Boundary
    origin: Origin
    stored: StoredRun | None = None


def carry_out(
    context: CommandContext, keys: Keys, open_run: Callable[[int], PullRun]
) -> CommandResult:
    """`open_run` gets the next free run number, unless this command has a run to resume."""
    clone = context.clone
    refs = dict(run_refs(clone.git, clone.pull.number))
    opened = _interrupted(context, refs, keys) or open_run(max(refs, default=0) + 1)
    run = opened.run
    if run.options.iterations == 0:  # a record does not keep these
        run = replace(run, base_files=clone.fetch_base().texts(run.brief.target.paths))
    branch = RunBranch(clone, run, opened.origin, opened.stored)
    publisher = Publisher(context, branch)

    def listen(event: Event) -> None:
        publisher(event)
        context.control.listener(event)

    if run.status == "running":  # otherwise it crashed after its closing commit
        try:
            control = replace(context.control, listener=listen)
            run = play(run, replace(context, control=control).loop(run, opened.boundary))
            publisher.await_push()
            if run.iterations:
                branch.close(run)
        finally:
            publisher.close()
    return conclude(context, run, publisher)


def _interrupted(context: CommandContext, refs: dict[int, str], keys: Keys) -> PullRun | None:
    """The run that this very command was working on when its process died, if any."""
    for number in {max(refs, default=0), context.request.run or 0} & refs.keys():
        try:
            stored = read_run(context.clone, number, refs[number])
        except Refusal as error:
            if context.comments.find("trajectory"):
                raise  # this command had begun, and starting again would pay for it twice
            log.info("%s is not resumable: %s", refs[number], error)
            continue
        if stored.origin.command == context.request.key:
            log.info("resuming from iteration %d", len(stored.run.iterations) - 1)
            place = PullPlace.of(context, stored.origin, keys.sha)
            return PullRun(*reopen(place, BranchRecords(context, stored)), stored.origin, stored)
    return None
