"""Runs one script, and kills whatever it started when it ends, breaks a limit, or standard input
closes. That last is how Simmer ends a script, and it also holds when Simmer itself is killed.
"""

import contextlib
import marshal
import os
import select
import signal
import sys
import time

from bot.sandbox.supervisor import kernel
from bot.sandbox.supervisor.order import ASKED_FOR_A_SOCKET, CANNOT_START, KILLED, Order
from bot.sandbox.supervisor.quick_typing import NoReturn
from bot.sandbox.supervisor.start import exit_status, report, start
from bot.sandbox.supervisor.vetting import Vetting

TYPE_CHECKING = False
if TYPE_CHECKING:
    import psutil

_SECONDS_BETWEEN_CHECKS = 0.1


def main() -> NoReturn:
    order = Order(*marshal.load(sys.stdin.buffer))
    if sys.platform == "linux":
        kernel.adopt_orphans()
    least_free = _free_bytes(order) // 10
    try:
        child, listener = start(order)
    except OSError as error:
        report(error)
        sys.exit(CANNOT_START)
    vetting = None if listener is None else Vetting(listener, order.write)
    try:
        if vetting:
            vetting.start()
        status = _watch(child, order, least_free)
    finally:
        _kill_everything(child)
    if vetting and vetting.refused_a_socket:
        print(ASKED_FOR_A_SOCKET, end="", file=sys.stderr, flush=True)
    os._exit(status)  # an orderly exit would only keep Simmer waiting


def _watch(child: int, order: Order, least_free: int) -> int:
    woken, waking = os.pipe()
    os.set_blocking(waking, False)
    signal.set_wakeup_fd(waking, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
    while True:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == child:
            return exit_status(status)
        pause = 0 if ended else max(0, next_check - time.monotonic())
        ready = select.select([sys.stdin, woken], [], [], pause)[0]
        if sys.stdin in ready:
            return KILLED
        if ready:
            os.read(woken, 4096)
        if time.monotonic() >= next_check:
            if limit := _broken_limit(order, least_free):
                print(f"\n[killed: over the limit of {limit}]", file=sys.stderr, flush=True)
                return KILLED
            next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS


def _descendants() -> "list[psutil.Process]":
    import psutil  # slow to load, and a quick script ends without it

    return psutil.Process().children(recursive=True)


def _descendants_quickly() -> "list[psutil.Process]":
    """psutil reads every process of the machine, where Linux can list a thread's children.

    That list may miss one while others end, so it serves the limits and not the kill.
    """
    import psutil

    if not os.path.exists("/proc/thread-self/children"):
        return _descendants()
    found, waiting = [], [os.getpid()]
    while waiting:
        with contextlib.suppress(OSError, psutil.Error):  # it has just ended
            found.append(psutil.Process(pid := waiting.pop()))
            for thread in os.listdir(f"/proc/{pid}/task"):
                path = f"/proc/{pid}/task/{thread}/children"
                with contextlib.suppress(OSError), open(path, "rb") as children:
                    waiting += map(int, children.read().split())
    return found[1:]


def _free_bytes(order: Order) -> int:
    disk = os.statvfs(order.write[0])
    return disk.f_bavail * disk.f_frsize


def _broken_limit(order: Order, least_free: int) -> str | None:
    import psutil

    if _free_bytes(order) < least_free:
        return "nine tenths of the free disk space"
    processes = _descendants_quickly()
    if len(processes) > order.processes:
        return f"{order.processes} processes"
    resident = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):  # it has just ended
            resident += process.memory_info().rss
    return f"{order.memory_mb} MB of memory" if resident > order.memory_mb * 1e6 else None


def _kill_everything(child: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # none is left
        while True:  # a process may fork between being listed and being killed
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for process in _descendants():
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(process.pid, signal.SIGKILL)
