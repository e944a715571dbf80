"""Supervises one of the config's scripts. This file is run in a process of its own.

It confines a child, runs the command in it, and kills whatever the command started when the
command ends, breaks a limit, or standard input closes. That last is how the bot ends a command,
and it also holds when the bot itself is killed.
"""

import contextlib
import ctypes
import json
import os
import resource
import select
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

import psutil

from bot.sandbox import namespaces

CANNOT_START = 126
KILLED = 137
_PR_SET_CHILD_SUBREAPER = 36
_CAPABILITY_VERSION_3 = 0x20080522


def main() -> int:
    order = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "linux":
        # Orphans, even those that called setsid, become our children and not init's.
        namespaces.libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = os.fork()
    if child == 0:
        _become_command(order)
    try:
        return _watch(child, order)
    finally:
        _kill_everything(child)


def _become_command(order: dict[str, Any]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.chdir(order["cwd"])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (order["file_bytes"],) * 2)
        if order["namespaces"]:
            namespaces.enter(not order["network"], order["memory_mb"])
            order["grants"]["write"] += namespaces.PRIVATE_PATHS
        if order["grants"]:
            # In a network namespace of its own, all that a script can reach is itself.
            _confine(order["grants"], order["network"] or order["namespaces"])
        # Python ignores these two, and an ignored signal would stay so in the command.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execve("/bin/sh", ["sh", "-c", order["command"]], order["env"])
    except (OSError, RuntimeError, ValueError) as error:
        print(f"the script could not start: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(CANNOT_START)


def _confine(grants: dict[str, list[str]], network: bool) -> None:
    import nono_py  # takes a fifth of a second, which an unconfined command need not pay

    allowed = nono_py.CapabilitySet()
    modes = {"read": nono_py.AccessMode.READ, "write": nono_py.AccessMode.READ_WRITE}
    for access, paths in grants.items():
        for path in filter(os.path.exists, paths):
            allow = allowed.allow_path if Path(path).is_dir() else allowed.allow_file
            allow(path, modes[access])
    if not network:
        allowed.block_network()
    if sys.platform != "linux":
        nono_py.apply(allowed)
        return
    nono_py.apply_seccomp(allowed)  # Landlock alone lets UDP through
    # With its capabilities, root could read the bot's environment through /proc.
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    namespaces.libc("capset", header, (ctypes.c_uint32 * 6)())


def _watch(child: int, order: dict[str, Any]) -> int:
    pause = 0.005
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if select.select([sys.stdin], [], [], pause)[0]:
            return KILLED
        pause = min(pause * 2, 0.1)
        if limit := _broken_limit(order):
            print(f"\n[killed: over the limit of {limit}]", file=sys.stderr, flush=True)
            return KILLED


def _broken_limit(order: dict[str, Any]) -> str | None:
    processes = psutil.Process().children(recursive=True)
    if len(processes) > order["processes"]:
        return f"{order['processes']} processes"
    resident = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):  # it has just ended
            resident += process.memory_info().rss
    return f"{order['memory_mb']} MB of memory" if resident > order["memory_mb"] * 1e6 else None


def _kill_everything(child: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    while True:  # a process may fork between being listed and being killed
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                process.kill()
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return


if __name__ == "__main__":
    sys.exit(main())
