"""Listens to the loop and publishes in the background, while the next model call is under way."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from bot.errors import SimmerError
from bot.loop.events import CasesRan, Event, IterationEnded
from bot.loop.stop_rules import reason_to_stop
from bot.markup import counted
from bot.pulls.check_run import CheckRun
from bot.pulls.context import CommandContext
from bot.pulls.render.trajectory import running_status, trajectory_comment
from bot.pulls.store.run_branch import RunBranch
from bot.report import wording
from bot.retry import Retry
from bot.run.state import Run

log = logging.getLogger(__name__)

SECONDS_BETWEEN_COUNTS = 30
_ONCE = Retry(first_pause=0, attempts=1)


class Publisher:
    """One comment edit per iteration, since GitHub limits how much an App may write in an hour."""

    def __init__(self, context: CommandContext, branch: RunBranch) -> None:
        self._comments = context.comments
        self.branch = branch
        self.check_run = CheckRun(context.api, branch.origin, context.has_buttons)
        # Apart, so that a rate-limited comment cannot hold up the push that saves the run.
        self._pusher, self._writer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._saving: Future[None] | None = None
        self._latest: Run | None = None
        self._shown_at = time.monotonic()

    def __call__(self, event: Event) -> None:
        if isinstance(event, IterationEnded):
            self.await_push()
            self._saving = _submit(self._pusher, partial(self._save, event))
        elif isinstance(event, CasesRan):
            if time.monotonic() - self._shown_at >= SECONDS_BETWEEN_COUNTS:
                self._show_soon(event.run, f"Running cases: {counted(event.count, 'run')} so far")
        elif event.phase == "setting up":
            self._show_soon(event.run, "Setting up" if not event.run.iterations else None)
        elif event.phase in ("evaluating", "running cases", "judging"):
            self.await_push()  # so that a crash costs no more than the iteration in flight

    def await_push(self) -> None:
        """Raises RefMoved if another worker has taken the run over."""
        if self._saving:
            self._saving.result()

    def close(self) -> None:
        self._pusher.shutdown()
        self._writer.shutdown()

    def show_status(self, run: Run, status: str, retry: Retry = _ONCE) -> None:
        text = trajectory_comment(run, status, self.branch.links)
        try:
            retry(lambda: self._comments.put("trajectory", text))
        except SimmerError as error:
            log.warning("the trajectory comment is behind: %s", error)

    def _save(self, event: IterationEnded) -> None:
        self.branch.add_iteration(event.run)
        self._show_soon(event.run, None)

    def _show_soon(self, run: Run, activity: str | None) -> None:
        self._latest, self._shown_at = run, time.monotonic()
        _submit(self._writer, partial(self._show, run, activity or _next_step(run)))

    def _show(self, run: Run, activity: str) -> None:
        if run is not self._latest and self._comments.find("trajectory"):
            return  # a newer state is waiting behind this one
        self.show_status(run, running_status(activity))
        self.check_run.progress(run, activity, self.branch.links)


def _next_step(run: Run) -> str:
    if reason_to_stop(run) is None:
        return f"Working on iteration {len(run.iterations)} of {run.planned}"
    is_confirming = run.options.confirm and run.has_gain
    return wording.activity(run, "confirming") if is_confirming else "Finishing"


def _submit(executor: ThreadPoolExecutor, work: Callable[[], None]) -> Future[None]:
    def logged() -> None:
        try:
            work()
        except Exception:
            log.exception("publishing failed")
            raise

    return executor.submit(copy_context().run, logged)
