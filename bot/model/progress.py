"""A call in flight, as both its own thread and the thread that waits for it see it."""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal

from bot.concurrency import Halt
from bot.model.usage import Tokens

# How much of the bill is known: there is none; nothing of it; the input's part; all of it.
Billing = Literal["free", "unknown", "input", "final"]


def billing_of(tokens: Tokens, has_output: bool) -> Billing:
    """For a reply's last count. Some servers send a zero for what they did not count."""
    if not tokens.all_input:
        return "unknown"
    return "input" if has_output and not tokens.output else "final"


class Progress:
    def __init__(self, answering: threading.Event | None = None) -> None:
        """`answering` is set at the reply's first token, when the request's prefix is cached."""
        self.bill: tuple[Billing, Tokens] = ("free", Tokens())
        self.abandoned = Halt()
        self._answering = answering or threading.Event()
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def sending(self) -> None:
        with self._lock:
            self.abandoned.check()
            self.bill = ("unknown", Tokens())

    def turned_away(self) -> None:
        self.bill = ("free", Tokens())

    def report(self, billing: Billing, tokens: Tokens) -> None:
        self.bill = (billing, tokens)
        self._answering.set()

    @contextmanager
    def reading(self, response_extensions: Mapping[str, Any]) -> Iterator[None]:
        """While this lasts, `abandon` can cut the response's connection."""
        stream = response_extensions.get("network_stream")
        with self._lock:
            self.abandoned.check()
            self._socket = stream.get_extra_info("socket") if stream else None
        try:
            yield
        finally:
            with self._lock:
                self._socket = None

    def abandon(self) -> None:
        # Closing the response would not wake a thread that is blocked in reading it.
        with self._lock:
            self.abandoned.set("The call was abandoned.")
            if self._socket:
                with suppress(OSError):  # the other side has closed it already
                    self._socket.shutdown(socket.SHUT_RDWR)
