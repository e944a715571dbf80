"""`simmer action`: one event, through the same handler as the App."""

import logging
import signal
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.action.lookout import Lookout, anything_to_stop
from bot.action.runner import commands_suspended, read_request, report
from bot.concurrency import Halt, spawn
from bot.errors import SimmerError
from bot.github.access import Access
from bot.logs import log_as_json, tagged
from bot.loop.reflect import fell_short
from bot.model.transport import Transport
from bot.pulls import messages
from bot.pulls.commands import Stop
from bot.pulls.desk import Host
from bot.pulls.handler import RETRYABLE, Handler
from bot.pulls.outcome import Outcome
from bot.pulls.refining import Supervision
from bot.pulls.requests import Request
from bot.report import markdown
from bot.settings import Settings

log = logging.getLogger(__name__)

ATTEMPTS = 3


def run_job(settings: Settings, environ: Mapping[str, str]) -> int:
    """The exit status."""
    halt = Halt()
    # A cancelled job has about ten seconds between the first of these and being killed.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: halt.set("The job was cancelled."))
    log_as_json(settings.redactor())
    request = read_request(environ)
    with commands_suspended(), TemporaryDirectory(dir=environ.get("RUNNER_TEMP")) as scratch:
        outcome = Outcome("ignored")
        if request:
            with tagged(request.key):
                handler = Handler(_host(settings, environ, Path(scratch)))
                outcome = _handle_or_explain(handler, request, halt)
    table = markdown.trajectory_table(outcome.run, {}) if outcome.run else ""
    report(outcome, settings.redactor()(markdown.document(table, outcome.reply)), environ)
    if outcome.status == "refused":
        return 2
    return int(outcome.status == "failed" or bool(outcome.run and fell_short(outcome.run)))


def _host(settings: Settings, environ: Mapping[str, str], scratch: Path) -> Host:
    def transport() -> Transport:
        from bot.model.sdk import connect  # seconds that `apply`, `undo` and `stop` need not wait

        return connect(settings)

    from_runner = {
        name: url
        for name in ("github_api_url", "github_server_url")
        if name not in settings.model_fields_set and (url := environ.get(name.upper()))
    }
    settings = settings.model_copy(update=from_runner)
    # Hosted runners have a Docker socket, so the sandbox cannot contain a stranger's code.
    return Host(
        settings,
        environ,
        Access(settings),
        transport,
        scratch,
        sandbox_mode="warn",
        may_run_fork_code=False,
    )


def _handle_or_explain(handler: Handler, request: Request, halt: Halt) -> Outcome:
    try:
        return _handle(handler, request, halt)
    except (*RETRYABLE, SimmerError) as error:
        log.error("the pull request could not be told: %s", error)
        return Outcome("failed", messages.failed(str(error)))


def _handle(handler: Handler, request: Request, halt: Halt) -> Outcome:
    if request.kind == "closed":
        handler.clean_up(request)
        return Outcome("done", "The pull request's run branches are deleted.")
    command = handler.admit(request)
    if isinstance(command, Outcome):
        return command
    if isinstance(command, Stop):
        if not request.comment:
            reply = "A running job hears only comments: comment `/simmer stop`, or cancel it."
            return Outcome("refused", reply)
        reply = (
            messages.STOPPING if anything_to_stop(handler, request) else messages.NOTHING_TO_STOP
        )
        return handler.answer(request, Outcome("done", reply))
    lookout = Lookout(handler, request, halt)
    lookout.look()
    spawn(lookout.keep_watch)
    try:
        return _perform(handler, request, Supervision(halt, lambda _: lookout.nudge()))
    finally:
        lookout.close()


def _perform(handler: Handler, request: Request, supervision: Supervision) -> Outcome:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return handler.perform(request, supervision)
        except RETRYABLE as error:
            log.warning("attempt %d of %d failed: %s", attempt, ATTEMPTS, error)
            cause = str(error)
            handler.api(request).client.pause(attempt + 2)
    return handler.answer(request, Outcome("failed", messages.failed(cause)))
