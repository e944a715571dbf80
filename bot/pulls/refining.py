"""`/simmer`, `new`, `more` and `plan`: from a command to a result on the pull request."""

import logging
from dataclasses import dataclass

from bot.concurrency import Halt
from bot.errors import Refusal
from bot.evaluate.checks import Checks
from bot.loop.engine import Loop, Means
from bot.loop.estimate import estimate
from bot.loop.events import Event, Listener
from bot.model.meter import Account
from bot.pulls import messages
from bot.pulls.branch import RunBranch, Stored, read_run, run_refs
from bot.pulls.briefs import new_run
from bot.pulls.check_run import CheckRun
from bot.pulls.commands import More, Plan, Refine
from bot.pulls.concluding import Ended, conclude
from bot.pulls.desk import Desk
from bot.pulls.outcome import Outcome
from bot.pulls.publisher import Publisher
from bot.pulls.reopening import Opened, find_run, for_more, for_resuming
from bot.retry import Retry
from bot.roles.agency import Agency
from bot.run.state import Run
from bot.sandbox.confinement import Sandbox
from bot.sandbox.runner import SandboxedRunner

log = logging.getLogger(__name__)

_UNKNOWN_DRAFT_CHARACTERS = 4_000


@dataclass(frozen=True)
class Supervision:
    """The host's hold on a run."""

    halt: Halt
    listener: Listener
    retry: Retry  # with GitHub
    account: Account | None = None


def plan(desk: Desk, command: Plan, supervision: Supervision) -> Outcome:
    run, artifact = new_run(desk, command.refine, 0)
    checks, means = Checks(run.options, None), _means(desk, supervision)
    run = Loop(run, artifact, checks, means, supervision.listener).plan()
    size = sum(map(len, artifact.original.values())) or _UNKNOWN_DRAFT_CHARACTERS
    reply = messages.plan(run, command, estimate(run, size))
    return Outcome("done", reply, cost_usd=run.usage.cost_usd)


def refine(desk: Desk, command: Refine | More, supervision: Supervision) -> Outcome:
    opened = _open(desk, command)
    run, artifact = opened.run, opened.artifact
    branch = RunBranch(desk, run, artifact, opened.stored)
    check_run = CheckRun(desk, run)
    publisher = Publisher(desk, branch, check_run)
    if run.status == "running":  # otherwise it crashed after its closing commit
        try:
            run = _play(desk, opened, publisher, supervision)
            publisher.await_push()
            if run.best is not None:
                branch.close(run, artifact.candidates[run.best])
        finally:
            publisher.close()
    ended = Ended(run, artifact, publisher.links, branch.problem)
    return conclude(desk, ended, check_run, supervision.retry)


def _open(desk: Desk, command: Refine | More) -> Opened:
    refs = dict(run_refs(desk.clone, desk.pull.number))
    latest = max(refs, default=0)
    for number in {latest, desk.request.run} & refs.keys():
        if number and (stored := _interrupted(desk, number, refs[number])):
            log.info("resuming from iteration %d", len(stored.run.iterations) - 1)
            return for_resuming(desk, stored, command.keys)
    notice = None
    if isinstance(command, More):
        continued = for_more(desk, find_run(desk, desk.request.run), command)
        if isinstance(continued, Opened):
            return continued
        command, notice = continued, messages.RESTARTED
    run, artifact = new_run(desk, command, latest + 1)
    return Opened(run.noting(notice), artifact)


def _interrupted(desk: Desk, number: int, ref: str) -> Stored | None:
    """The run, if this very command was working on it when its process died."""
    try:
        stored = read_run(desk, number, ref)
    except Refusal as error:
        if desk.replies.find("trajectory"):
            raise  # this command had begun, and starting again would pay for it twice
        log.info("%s is not resumable: %s", ref, error)
        return None
    return stored if stored.run.origin and stored.run.origin.command == desk.request.key else None


def _play(desk: Desk, opened: Opened, publisher: Publisher, supervision: Supervision) -> Run:
    run, artifact, host = opened.run, opened.artifact, desk.host
    commands = None
    if run.options.commands:
        sandbox = Sandbox(
            host.settings,
            host.environ,
            host.sandbox_mode,
            run.options.passed_env,
            [host.scratch.resolve()],
        )
        directory = desk.directory / "scratch"
        commands = SandboxedRunner(
            sandbox, directory, artifact.boundary, run.options, supervision.halt
        )
        run = run.noting(sandbox.warning)

    def listen(event: Event) -> None:
        publisher(event)
        supervision.listener(event)

    checks = Checks(run.options, commands)
    return Loop(run, artifact, checks, _means(desk, supervision), listen).play()


def _means(desk: Desk, supervision: Supervision) -> Means:
    host = desk.host
    agency = Agency(host.settings.agency_command, host.environ)
    retry_seconds = host.settings.retry_seconds
    return Means(host.transport(), supervision.halt, agency, retry_seconds, supervision.account)
