"""Hands one order to a supervisor, and collects what its script prints."""

import marshal
import os
import selectors
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from bot import limits
from bot.concurrency import Halt, spawn
from bot.sandbox.attachments import NOTHING_ATTACHED, Attachments
from bot.sandbox.supervisor.order import ASKED_FOR_A_SOCKET, KILLED, Order

_PACKAGES = filter(None, map(find_spec, ("bot", "psutil", "nono_py")))
# Without `site`, Python starts in half the time, but has to be told where these packages are.
SUPERVISOR = [
    sys.executable,
    *("-I", "-S", "-c"),
    "import sys; sys.path += sys.argv[1:]; from bot.sandbox.supervisor.main import main; main()",
    *(str(Path(package.origin).parents[1]) for package in _PACKAGES if package.origin),
]
_BYTES_KEPT_OF_A_FLOOD = 20_000  # at each end, since reading the rest would take minutes


class ScriptEnding(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes
    flooded: bool  # it was killed for printing too much
    asked_for_a_socket: bool


def supervise(
    order: Order, timeout: float, halt: Halt, attached: Attachments = NOTHING_ATTACHED
) -> ScriptEnding:
    def watch() -> None:
        halt.check()
        attached.watch()

    ours, theirs = socket.socketpair()
    with theirs, ExitStack() as passed:
        outlet = theirs.fileno() if attached.outlet else None
        order = order._replace(stdin=_descriptor_of(attached.stdin, passed), outlet=outlet)
        process = subprocess.Popen(
            SUPERVISOR,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[number for number in (order.stdin, order.outlet) if number is not None],
            env={},
            start_new_session=True,  # Ctrl-C must not kill it before it has cleaned up
        )
    with ours, process:
        assert process.stdin is not None
        process.stdin.write(marshal.dumps(tuple(order)))  # `json` takes longer to import
        process.stdin.flush()
        try:
            if attached.outlet and (listeners := socket.recv_fds(ours, 1, 1)[1]):
                attached.outlet.serve(socket.socket(fileno=listeners[0]))
            stdout, stderr, limit = _collect(process, timeout, watch)
        finally:
            process.stdin.close()
            process.wait()
    if flooded := _is_a_flood(stdout, stderr):
        stdout, stderr = _ends_of(stdout), _ends_of(stderr)
    if limit:
        stderr += f"\n[killed: over the limit of {limit}]".encode()
    errors = bytes(stderr).removesuffix(ASKED_FOR_A_SOCKET.encode())
    status = KILLED if limit else process.returncode
    return ScriptEnding(status, bytes(stdout), errors, flooded, asked_for_a_socket=errors != stderr)


def _descriptor_of(stdin: bytes | socket.socket, passed: ExitStack) -> int | None:
    """Bytes come through a pipe, since no program can open a socket as `/dev/stdin`."""
    if isinstance(stdin, socket.socket):
        return stdin.fileno()
    if not stdin:
        return None
    reading, writing = os.pipe()
    passed.callback(os.close, reading)

    def write() -> None:
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:  # it need not read
            pipe.write(stdin)

    spawn(write)
    return reading


def _collect(
    process: subprocess.Popen[bytes], timeout: float, watch: Callable[[], None]
) -> tuple[bytearray, bytearray, str | None]:
    """Both outputs, and the limit that the script broke, if any."""
    assert process.stdout is not None and process.stderr is not None
    stdout, stderr = bytearray(), bytearray()
    deadline = time.monotonic() + timeout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while selector.get_map():
            watch()
            if _is_a_flood(stdout, stderr):
                return stdout, stderr, f"{limits.COMMAND_OUTPUT_BYTES:,} bytes of output"
            if time.monotonic() > deadline:
                return stdout, stderr, f"{timeout:g} seconds"
            for key, _ in selector.select(0.1):
                chunk = os.read(key.fd, 1 << 16)
                key.data.extend(chunk)
                if not chunk:
                    selector.unregister(key.fileobj)
    return stdout, stderr, None


def _is_a_flood(stdout: bytearray, stderr: bytearray) -> bool:
    return len(stdout) + len(stderr) > limits.COMMAND_OUTPUT_BYTES


def _ends_of(output: bytearray) -> bytearray:
    """In whole lines, since half a secret would not be redacted."""
    if len(output) <= 2 * _BYTES_KEPT_OF_A_FLOOD:
        return output
    head = output[:_BYTES_KEPT_OF_A_FLOOD].rpartition(b"\n")[0]
    return head + b"\n[...]\n" + output[-_BYTES_KEPT_OF_A_FLOOD:].partition(b"\n")[2]
