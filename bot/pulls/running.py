"""Takes a run from its opening to its result on the pull request."""

import logging
from collections.abc import Callable
from dataclasses import replace

from bot.errors import Refusal
from bot.loop.engine import play
from bot.loop.events import Event
from bot.loop.wiring import wire
from bot.pulls.check_run import CheckRun
from bot.pulls.command_result import CommandResult
from bot.pulls.conclusion import conclude
from bot.pulls.context import CommandContext
from bot.pulls.parse.keys import Keys, overrides_from
from bot.pulls.publisher import Publisher
from bot.pulls.reopening import OpenedRun, for_running
from bot.pulls.repository_context import base_copies
from bot.pulls.store.run_branch import RunBranch
from bot.pulls.store.run_reader import read_run, run_refs

log = logging.getLogger(__name__)


def carry_out(
    context: CommandContext, keys: Keys, open_run: Callable[[int], OpenedRun]
) -> CommandResult:
    """`open_run` gets the next free run number, unless this command has a run to resume."""
    clone = context.clone
    refs = dict(run_refs(clone.git, clone.pull.number))
    opened = _interrupted(context, refs, keys) or open_run(max(refs, default=0) + 1)
    run = opened.run
    if run.options.iterations == 0 and run.options.cases:  # a record does not keep these
        base = clone.fetch_base().within(*run.brief.target.paths)
        run = replace(run, base_files=base_copies(base, run.brief.target.paths))
    branch = RunBranch(clone, run, opened.stored)
    check_run = CheckRun(context.api, run, context.has_buttons)
    publisher = Publisher(context.comments, branch, check_run, context.api.web_url)

    def listen(event: Event) -> None:
        publisher(event)
        context.control.listener(event)

    if run.status == "running":  # otherwise it crashed after its closing commit
        try:
            control = replace(context.control, listener=listen)
            loop = wire(
                run,
                opened.boundary,
                context.host,
                control,
                context.directory,
                trusted=clone.trusted,
            )
            run = play(run, loop)
            publisher.await_push()
            if run.iterations:
                branch.close(run)
        finally:
            publisher.close()
    return conclude(context, run, branch, check_run)


def _interrupted(context: CommandContext, refs: dict[int, str], keys: Keys) -> OpenedRun | None:
    """The run that this very command was working on when its process died, if any."""
    for number in {max(refs, default=0), context.request.run or 0} & refs.keys():
        try:
            stored = read_run(context.clone, number, refs[number])
        except Refusal as error:
            if context.comments.find("trajectory"):
                raise  # this command had begun, and starting again would pay for it twice
            log.info("%s is not resumable: %s", refs[number], error)
            continue
        origin = stored.run.origin
        if origin and origin.command == context.request.key:
            log.info("resuming from iteration %d", len(stored.run.iterations) - 1)
            keys = replace(keys, overrides=overrides_from(origin.overrides))
            return for_running(context.clone, context.host, stored, keys)
    return None
