"""Makes one model call: within the budget, with bounded retries, and open to a stop."""

import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from bot.concurrency import Halt, spawn
from bot.errors import TransientError
from bot.model.meter import Meter
from bot.model.transport import Json, ModelUnavailable, Reply, Transport
from bot.model.usage import Tokens
from bot.retry import Retry

T = TypeVar("T")

ATTEMPTS = 6
LONGEST_WAIT_SECONDS = 120


@dataclass(frozen=True)
class Caller:
    transport: Transport
    meter: Meter
    halt: Halt
    model: str
    effort: str | None
    retry_seconds: float

    def call(self, request: Json, answering: threading.Event | None = None) -> Reply:
        """`answering` is set at the reply's first token, when the request's prefix is cached."""
        request = {**request, "model": self.model}
        if self.effort and "haiku-4" not in self.model:  # which has no such setting
            request["output_config"] = {"effort": self.effort}
        retry = Retry(
            first_pause=2 * self.retry_seconds,
            attempts=ATTEMPTS,
            longest_pause=LONGEST_WAIT_SECONDS,
            sleep=self.halt.sleep,
        )
        try:
            return retry(lambda: self._attempt(request, answering))
        except TransientError as error:
            if error.retry_after > LONGEST_WAIT_SECONDS:
                raise ModelUnavailable(
                    f"The model API asks for a wait of {error.retry_after:.0f} seconds: {error}."
                ) from error
            raise ModelUnavailable(
                f"The model failed {ATTEMPTS} times in a row: {error}."
            ) from error

    def _attempt(self, request: Json, answering: threading.Event | None) -> Reply:
        self.halt.check()
        billed: Tokens | None = None

        def on_progress(tokens: Tokens) -> None:
            nonlocal billed
            billed = tokens
            if answering:
                answering.set()
            self.halt.check()

        size = len(json.dumps(request, ensure_ascii=False))
        with self.meter.reserve(self.model, size) as max_tokens:
            send = partial(self.transport.send, {**request, "max_tokens": max_tokens}, on_progress)
            try:
                return self.halt.result(spawn(send))
            finally:
                if billed:  # a reply that was cut off is paid for too
                    self.meter.charge(self.model, billed)


def sharing_a_prefix(calls: Sequence[Callable[[threading.Event], T]]) -> list[Future[T]]:
    """Start the first call, and the rest at its first token, so that they read its cache."""
    answering = threading.Event()
    first = spawn(partial(calls[0], answering))
    first.add_done_callback(lambda _: answering.set())
    answering.wait()
    return [first, *(spawn(partial(call, answering)) for call in calls[1:])]
