"""Lets a script see and signal its own processes, and no other, on a machine that it shares.

Landlock can open all of `/proc` or none of it, and programs need their own part. So it stays
closed, and the supervisor opens those files for them.
"""

import errno
import os

from bot.sandbox.supervisor.request import SystemCall

# Each of these names a process in its first argument.
SIGNALLING_CALLS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_open")
CHANGING_CALLS = (
    "prlimit64",
    "sched_setaffinity",
    "sched_setattr",
    "sched_setparam",
    "sched_setscheduler",
)
# These name it in their second, if the first has this value. Otherwise they mean many.
PRIORITY_CALLS = {"setpriority": 0, "ioprio_set": 1}
_ABOUT_THE_MACHINE = """
    cgroups cpuinfo filesystems loadavg meminfo stat swaps sys uptime version vmstat
""".split()  # noqa: SIM905


def vet_target(request: SystemCall) -> None:
    target = request.integer(0)
    if request.call in PRIORITY_CALLS:
        is_one = target == PRIORITY_CALLS[request.call]
        is_allowed = is_one and _is_the_script_s(request.integer(1) or request.thread)
    elif request.call == "kill" and target < -1:
        is_allowed = any(_is_in_group(pid, -target) for pid in _everyone())
    else:
        is_allowed = _is_the_script_s(target or request.thread)
    if is_allowed:
        request.leave_to_the_kernel()
    else:
        request.fail(errno.ESRCH)


def open_for_reading(request: SystemCall) -> None:
    """Whatever is not opened here is left to Landlock."""
    position = 1 if request.call == "openat" else 0
    flags = request.integer(position + 1)
    try:
        path = _permitted_in_proc(request.path(position), request.thread)
        handle = _open_through_no_link(path, flags) if path else None
    except OSError:  # the kernel gives the script its own reason
        handle = None
    if handle is None:
        request.leave_to_the_kernel()
        return
    try:
        request.give(handle, flags)
    finally:
        os.close(handle)


def _permitted_in_proc(path: str, thread: int) -> str | None:
    if not path.startswith("/proc/"):
        return None
    first, *rest = os.path.normpath(path.removeprefix("/proc/")).split("/")
    if first in ("self", "thread-self", "mounts"):
        beneath = {"self": [], "thread-self": ["task", str(thread)], "mounts": ["mounts"]}[first]
        first, rest = str(_status(thread, b"Tgid")), [*beneath, *rest]
    is_own = first.isdecimal() and _is_the_script_s(int(first))
    return "/".join(["/proc", first, *rest]) if is_own or first in _ABOUT_THE_MACHINE else None


def _open_through_no_link(path: str, flags: int) -> int | None:
    """A process's `root`, `cwd` and `fd` lead out of `/proc`."""
    place = os.open(path, os.O_PATH)
    try:
        held = f"/proc/self/fd/{place}"
        if os.readlink(held) != path:
            return None
        return os.open(held, os.O_RDONLY | flags & os.O_DIRECTORY)
    finally:
        os.close(place)


def _is_the_script_s(pid: int) -> bool:
    """The supervisor adopts orphans, so it is an ancestor of them all."""
    try:
        while pid > 1:
            if (pid := _status(pid, b"PPid")) == os.getpid():
                return True
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return False
    return False


def _is_in_group(pid: int, group: int) -> bool:
    try:
        return os.getpgid(pid) == group and _is_the_script_s(pid)
    except ProcessLookupError:
        return False


def _everyone() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]


def _status(pid: int, field: bytes) -> int:
    with open(f"/proc/{pid}/status", "rb") as file:
        return int(file.read().partition(b"\n%b:" % field)[2].split(None, 1)[0])
