"""Threads for parallel calls, and the signal that ends them early."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

from bot.errors import SimmerError

T = TypeVar("T")

# After a stop there is still a result to report, and a pause this short is worth that.
SHORT_PAUSE_SECONDS = 5


class Stopped(SimmerError):
    """Someone asked for the run to end."""


class HandedOver(BaseException):
    """Another process carries the run on. Not an Exception, so that nothing reports it."""


class Halt:
    """Set from any thread; every slow step of a run watches it."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._reason = ""
        self._is_handed_over = False

    @property
    def is_set(self) -> bool:
        return self._event.is_set()

    def hand_over(self) -> None:
        self._is_handed_over = True
        self._event.set()

    def set(self, reason: str) -> None:
        self._reason = self._reason or reason
        self._event.set()

    def check(self) -> None:
        if self._is_handed_over:
            raise HandedOver
        if self._event.is_set():
            raise Stopped(self._reason)

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.check()

    def sleep_if_short(self, seconds: float) -> None:
        """As `sleep`, but a stop lets a pause run out if little of it is left."""
        end = time.monotonic() + seconds
        self._event.wait(seconds)
        self.forbid_long_pause(end - time.monotonic())
        time.sleep(max(end - time.monotonic(), 0))

    def forbid_long_pause(self, seconds: float) -> None:
        if seconds > SHORT_PAUSE_SECONDS:
            self.check()

    def wait(self, seconds: float, unless: Callable[[], bool] = lambda: False) -> None:
        """For what must be tried even after a stop. One that comes meanwhile only ends the wait."""
        end, was_set = time.monotonic() + seconds, self._event.is_set()
        while self._event.is_set() == was_set and not unless() and time.monotonic() < end:
            time.sleep(min(max(end - time.monotonic(), 0), 0.1))

    def result(self, future: Future[T]) -> T:
        """Wait for work that cannot be interrupted, and walk away from it on a stop."""
        while not wait([future], timeout=0.1).done:
            self.check()
        return future.result()


def spawn(work: Callable[[], T]) -> Future[T]:
    """Run `work` on a daemon thread, which cannot keep a stopped process alive."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again by future.result()
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


def settle(futures: Iterable[Future[T]]) -> tuple[list[T], list[SimmerError]]:
    """Wait for all of them, so that one failure does not discard its siblings' paid work."""
    results: list[T] = []
    errors: list[SimmerError] = []
    for future in list(futures):
        try:
            results.append(future.result())
        except SimmerError as error:
            errors.append(error)
    return results, errors
