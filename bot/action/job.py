"""`simmer action`: one event, through the same handler as the App."""

import logging
import signal
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.action.lookout import Backlog, Lookout
from bot.action.runner import commands_suspended, read_request, report
from bot.concurrency import Halt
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


class _Cancellation:
    """A cancelled job has about ten seconds between its first signal and being killed."""

    def __init__(self) -> None:
        self._current = Halt()
        self._is_cancelled = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._cancel)

    def new_halt(self) -> Halt:
        self._current = Halt()
        if self._is_cancelled:
            self._cancel()
        return self._current

    def _cancel(self, *_: object) -> None:
        self._is_cancelled = True
        self._current.set("The job was cancelled.")


def run_job(settings: Settings, environ: Mapping[str, str]) -> int:
    """The exit status."""
    cancellation = _Cancellation()
    log_as_json(settings.redactor())
    request = read_request(environ)
    with commands_suspended(), TemporaryDirectory(dir=environ.get("RUNNER_TEMP")) as scratch:
        handler = Handler(_host(settings, environ, Path(scratch)))
        try:
            with tagged(request.key if request else ""):
                outcome = _handle(handler, request, cancellation) if request else Outcome("ignored")
        except (*RETRYABLE, SimmerError) as error:
            log.error("the pull request could not be told: %s", error)
            outcome = Outcome("failed", messages.failed(str(error)))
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


def _handle(handler: Handler, request: Request, cancellation: _Cancellation) -> Outcome:
    if request.kind == "closed":
        handler.clean_up(request)
        return Outcome("done", "The pull request's run branches are deleted.")
    command = handler.admit(request)
    if isinstance(command, Outcome) and request.text.lower().startswith("/simmer stop"):
        return command  # this job is outside the concurrency group, and displaced nothing
    backlog = Backlog(handler, request)
    if isinstance(command, Stop):
        command = _answer_stop(handler, request, backlog)
    for earlier in backlog.displaced:
        with tagged(earlier.key):
            if not isinstance(handler.admit(earlier), Outcome):
                _carry_out(handler, earlier, cancellation.new_halt())
    if isinstance(command, Outcome):
        return command
    return _carry_out(handler, request, cancellation.new_halt())


def _answer_stop(handler: Handler, request: Request, backlog: Backlog) -> Outcome:
    """The job that is running finds the comment by itself."""
    if not request.comment:
        return Outcome("refused", "A running job hears only comments: comment `/simmer stop`.")
    reply = messages.NOTHING_TO_STOP if backlog.is_empty else messages.STOPPING
    return handler.answer(request, Outcome("done", reply))


def _carry_out(handler: Handler, request: Request, halt: Halt) -> Outcome:
    lookout = Lookout(handler, request, halt)
    with lookout.watching():
        return _perform(handler, request, Supervision(halt, lambda _: lookout.nudge()))


def _perform(handler: Handler, request: Request, supervision: Supervision) -> Outcome:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return handler.perform(request, supervision)
        except RETRYABLE as error:
            log.warning("attempt %d of %d failed: %s", attempt, ATTEMPTS, error)
            cause = str(error)
            handler.api(request).client.pause(attempt + 2)
    return handler.answer(request, Outcome("failed", messages.failed(cause)))
