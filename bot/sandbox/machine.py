"""Finds out how this machine can confine a script."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import limits
from bot.concurrency import Halt
from bot.markup import one_line
from bot.sandbox import paths
from bot.sandbox.supervised import supervise
from bot.sandbox.supervisor import kernel, landlock
from bot.sandbox.supervisor.order import Isolation, Order

_TRIAL_SECONDS = 120


@dataclass(frozen=True)
class Machine:
    isolation: Isolation
    landlock_abi: int = 0
    lack: str = ""  # why the isolation is "none"


@cache
def this_machine() -> Machine:
    if sys.platform == "darwin":
        if find_spec("nono_py"):
            return Machine("seatbelt")
        return Machine("none", lack="macOS needs `nono-py`, so install Simmer with Python 3.14")
    if sys.platform != "linux" or os.uname().machine not in kernel.MACHINES:
        return Machine("none", lack="the sandbox needs macOS, or Linux on x86-64 or Arm64")
    abi = landlock.version()
    if not _failure_of_a_trial("namespaces", abi):
        return Machine("namespaces", abi)
    if not abi:
        return Machine("none", lack="the sandbox needs Linux 5.13 with namespaces or Landlock")
    if failure := _failure_of_a_trial("landlock", abi):
        return Machine("none", lack=f"a trial script failed in the sandbox ({failure})")
    return Machine("landlock", abi)


def _failure_of_a_trial(isolation: Isolation, abi: int) -> str:
    """Only a trial tells: Ubuntu lets a process enter namespaces, and then mount nothing there."""
    with TemporaryDirectory(prefix="simmer-") as directory:
        area = str(Path(directory).resolve())
        order = Order(
            command="read line < /proc/self/stat > file",
            cwd=area,
            env={},
            isolation=isolation,
            landlock_abi=abi,
            read=paths.readable(paths.SYSTEM, ()),
            write=[area],
            network=False,
            memory_mb=1000,
            processes=limits.COMMAND_PROCESSES,
            file_bytes=limits.COMMAND_FILE_BYTES,
        )
        outcome = supervise(order, _TRIAL_SECONDS, Halt())
    said = one_line(outcome.stderr.decode(errors="replace")[-200:])
    return (said or f"status {outcome.status}") if outcome.status else ""
