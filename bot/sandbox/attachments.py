"""What a script can be connected to, besides its two outputs."""

import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol


class Outlet(Protocol):
    """Answers, from outside the sandbox, a port on the script's own loopback."""

    @property
    def variables(self) -> Mapping[str, str]:
        """For the script. `PORT` in a value stands for the port's number."""

    def serve(self, listener: socket.socket) -> None:
        """Returns at once, and closes the listener when it is done with it."""


@dataclass(frozen=True, kw_only=True)
class Attachments:
    stdin: bytes | socket.socket = b""  # a socket is for a conversation with the script
    outlet: Outlet | None = None
    watch: Callable[[], None] = lambda: None  # called while the script runs, and raises to end it
    timeout: float | None = None  # in the place of the config's


NOTHING_ATTACHED = Attachments()
