"""Workers that stay warm, each in a sandbox of its own and with one case at a time."""

import json
import math
import shlex
import socket
import threading
import time
from collections.abc import Mapping
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from bot import limits
from bot.concurrency import Halt, settle, spawn
from bot.evaluate.application.attempt import Attempt, Launcher, ending_of, how_it_ended
from bot.gateway.outlet import GatewayOutlet
from bot.gateway.session import Session
from bot.git.local_tree import VIRTUALENVS
from bot.model.messages import json_object
from bot.sandbox.attachments import Attachments
from bot.sandbox.finished import Finished

_START = "start"  # in the place of a case, for the calls that an import makes


@dataclass
class Workers(Launcher):
    """A start can take seconds, so another is made only once cases have waited as long in all."""

    def __post_init__(self) -> None:
        self._idle: list[_Worker] = []
        self._count = 0
        self._start_seconds, self._waited = math.inf, 0.0
        self._cannot_start: Attempt | None = None
        self._changed = threading.Condition()

    def attempt(self, case: str, inputs: Mapping[str, Any]) -> Attempt:
        """A worker may die of what earlier cases left, so its case is run again in a new one."""
        worker = self._take()
        try:
            if worker:
                found = worker.ask(self.new_session(case), inputs)
                if not worker.has_died:
                    return found
            if self._cannot_start:
                return self._cannot_start
            worker = _Worker(self, session := self.new_session(_START))
            if (start := worker.ask(session, None)).fault:
                is_lasting = self._start_seconds == math.inf and not session.outage
                self._cannot_start = start if is_lasting else None
                return start
            self._start_seconds = start.seconds
            return worker.ask(self.new_session(case), inputs)
        finally:
            self._put_back(worker)

    def close(self) -> None:
        """Once no case is being run."""
        settle(spawn(worker.stop) for worker in self._idle)

    def _take(self) -> "_Worker | None":
        """None is leave to start one."""
        with self._changed:
            while not self._idle:
                if not self._count or self._waited >= self._start_seconds:
                    self._count, self._waited = self._count + 1, 0
                    return None
                began, counts = time.monotonic(), self._start_seconds < math.inf
                self._changed.wait(0.05)
                self._waited += (time.monotonic() - began) * counts
            return self._idle.pop()

    def _put_back(self, worker: "_Worker | None") -> None:
        with self._changed:
            if worker and worker.is_ready:
                self._idle.append(worker)
            else:
                self._count -= 1
            self._changed.notify()


class _Worker:
    def __init__(self, launcher: Launcher, session: Session) -> None:
        self.is_ready = self.has_died = False
        self._timeout = launcher.timeout
        self._redact = launcher.redact
        self._outlet = GatewayOutlet(session)
        self._stop = Halt()
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(0.1)
        attachments = Attachments(
            stdin=theirs, outlet=self._outlet, watch=self._stop.check, timeout=math.inf
        )

        def run() -> Finished:
            with theirs:
                return launcher.checkout.run(launcher.command, attached=attachments)

        self._process = spawn(run)

    def ask(self, session: Session, inputs: Mapping[str, Any] | None) -> Attempt:
        """With no inputs, it waits for the start. Whatever goes wrong ends the worker."""
        self._outlet.session, self.is_ready, began = session, False, time.monotonic()
        request = b"" if inputs is None else f"{json.dumps(inputs)}\n".encode()
        with session.open(self._timeout):
            try:
                text, fault = self._exchange(session, request, began + self._timeout)
            finally:
                seconds = time.monotonic() - began
                if not self.is_ready:
                    self.stop()
        return Attempt(session, seconds, self._redact(text), ending_of(self._redact(fault)))

    def stop(self) -> None:
        self._stop.set("The worker is not needed any more.")
        wait([self._process])
        self._outlet.close()
        self._channel.close()

    def _exchange(self, session: Session, request: bytes, deadline: float) -> tuple[str, str]:
        received = bytearray()
        while not received.endswith(b"\n"):
            session.check()
            if time.monotonic() > deadline:
                return "", f"[killed: over the limit of {self._timeout:g} seconds]"
            if len(received) > limits.COMMAND_OUTPUT_BYTES:
                return "", f"[killed: a reply of over {limits.COMMAND_OUTPUT_BYTES:,} bytes]"
            if self._process.done():
                self.has_died = True
                return "", how_it_ended(self._process.result())
            with suppress(TimeoutError, ConnectionError):  # the process tells how it ended
                if request:
                    request = request[self._channel.send(request) :]
                else:
                    received += self._channel.recv(1 << 16)
        reply = json_object(received.decode(errors="replace"))
        if reply is None:
            return "", "Its reply could not be read."
        self.is_ready = True
        return str(reply.get("text", "")), str(reply.get("fault", ""))


def function_command(function: str) -> str:
    source = (files("bot.evaluate.application") / "function_worker.py").read_text("utf-8")
    made_by_setup = "".join(f"$PWD/{name}/bin:" for name in VIRTUALENVS)
    return f'PATH="{made_by_setup}$PATH"; exec {shlex.join(["python3", "-c", source, function])}'
