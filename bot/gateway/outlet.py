"""Joins a process in the sandbox to the gateway."""

import logging
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from bot.concurrency import spawn
from bot.gateway.http import RequestReader, Response
from bot.gateway.session import Session
from bot.gateway.upstream import Upstream
from bot.model.transport import ModelUnavailable
from bot.sandbox.attachments import Attachments
from bot.sandbox.supervisor.order import PORT

log = logging.getLogger(__name__)

_NO_KEY = "the-gateway-needs-no-key"
_CONNECTIONS = 64  # further ones wait to be accepted


class GatewayOutlet:
    """For one process. A call belongs to whichever `session` is there when it arrives."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._secret = secrets.token_hex(12)
        self._places = threading.Semaphore(_CONNECTIONS)
        self._closed = threading.Event()

    @property
    def variables(self) -> dict[str, str]:
        """All that lead an SDK here, since a `.env` could otherwise fill in one that wins."""
        url = f"http://127.0.0.1:{PORT}/{self._secret}"
        return {
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"), url),
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{url}/v1"),
            **dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), _NO_KEY),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or it tries to download its price list
        }

    def serve(self, listener: socket.socket) -> None:
        spawn(partial(self._accept, listener))

    def close(self) -> None:
        self._closed.set()

    def _accept(self, listener: socket.socket) -> None:
        with listener:
            listener.settimeout(0.2)
            while not self._closed.is_set():
                if self._places.acquire(timeout=0.2):
                    try:
                        spawn(partial(self._attend, listener.accept()[0]))
                    except (TimeoutError, ConnectionError):
                        self._places.release()

    def _attend(self, connection: socket.socket) -> None:
        try:
            with connection:
                if call := RequestReader(connection, self._secret).call:
                    self.session.answer(call, Response(connection))
        except (OSError, ValueError) as error:
            log.debug("the application's request was broken: %s", error)
        finally:
            self._places.release()


@contextmanager
def attached(session: Session, seconds: float, stdin: bytes = b"") -> Iterator[Attachments]:
    """For a process that lasts as long as the session."""
    with closing(GatewayOutlet(session)) as outlet, session.open(seconds):
        yield Attachments(stdin=stdin, outlet=outlet, watch=session.check)


@contextmanager
def for_a_script(upstream: Upstream, seconds: float, stdin: bytes) -> Iterator[Attachments]:
    """What a script found while the provider was away says nothing of the candidate."""
    session = Session(upstream, case=None)
    with attached(session, seconds, stdin) as attachments:
        yield attachments
    if session.outage:
        raise ModelUnavailable("A script's call through the gateway got no reply from the model.")
