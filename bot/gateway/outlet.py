"""Joins a process in the sandbox to the gateway."""

import secrets
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from bot.concurrency import spawn
from bot.gateway import listener
from bot.gateway.session import Session
from bot.gateway.upstream import Upstream
from bot.model.transport import ModelUnavailable
from bot.sandbox.attachments import Attachments


class GatewayOutlet:
    """For one process. A call belongs to whichever `session` is there when it arrives."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._secret = secrets.token_hex(12)
        self._closed = threading.Event()

    @property
    def variables(self) -> Mapping[str, str]:
        return listener.variables(self._secret)

    def serve(self, listening: socket.socket) -> None:
        spawn(partial(listener.serve, listening, self._secret, self._answer, self._closed.is_set))

    def close(self) -> None:
        self._closed.set()

    def _answer(self, call: listener.Incoming, response: listener.Response) -> None:
        self.session.answer(call, response)


@contextmanager
def attached(session: Session, seconds: float, stdin: bytes = b"") -> Iterator[Attachments]:
    """For a process that lasts as long as the session."""
    outlet = GatewayOutlet(session)
    try:
        with session.open(seconds):
            yield Attachments(stdin=stdin, outlet=outlet, watch=session.check)
    finally:
        outlet.close()


@contextmanager
def for_a_script(upstream: Upstream, seconds: float, stdin: bytes) -> Iterator[Attachments]:
    """What a script found while the provider was away says nothing of the candidate."""
    session = Session(upstream, case=None)
    with attached(session, seconds, stdin) as attachments:
        yield attachments
    if session.outage:
        raise ModelUnavailable("A script's call through the gateway got no reply from the model.")
