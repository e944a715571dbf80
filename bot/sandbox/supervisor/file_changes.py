"""Changes a file's mode, owner, times or length for a script, if the file is the script's own.

Landlock does not cover these. The supervisor makes the change itself, on the very file that it
checked, so the script gains nothing by swapping a link or a path in between.
"""

import errno
import os

from bot.sandbox.supervisor import kernel
from bot.sandbox.supervisor.order import is_within
from bot.sandbox.supervisor.quick_typing import NamedTuple
from bot.sandbox.supervisor.request import SystemCall

_AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = 0x100, 0x1000


class _Shape(NamedTuple):
    """Where a call has each of its arguments. `values` is the first of those that it sets."""

    change: str
    values: int
    descriptor: int | None = None
    path: int | None = None
    flags: int | None = None


CALLS = {
    "chmod": _Shape("mode", 1, path=0),
    "fchmod": _Shape("mode", 1, descriptor=0),
    "fchmodat": _Shape("mode", 2, descriptor=0, path=1),
    "chown": _Shape("owner", 1, path=0),
    "lchown": _Shape("owner", 1, path=0),
    "fchown": _Shape("owner", 1, descriptor=0),
    "fchownat": _Shape("owner", 2, descriptor=0, path=1, flags=4),
    "truncate": _Shape("length", 1, path=0),
    "utime": _Shape("seconds", 1, path=0),
    "utimes": _Shape("microseconds", 1, path=0),
    "futimesat": _Shape("microseconds", 2, descriptor=0, path=1),
    "utimensat": _Shape("nanoseconds", 2, descriptor=0, path=1, flags=3),
}


def carry_out(request: SystemCall, writable: list[str]) -> None:
    shape = CALLS[request.call]
    handle = _open_target(request, shape)
    try:
        held = f"/proc/self/fd/{handle}"
        if not is_within(os.readlink(held), writable):
            raise OSError(errno.EPERM, "the file is not the script's")
        _change(held, request, shape)
    finally:
        os.close(handle)
    request.succeed()


def _open_target(request: SystemCall, shape: _Shape) -> int:
    start = request.descriptor(shape.descriptor)
    if shape.path is None or not request.arguments[shape.path]:
        return os.open(start, os.O_PATH)
    flags = 0 if shape.flags is None else request.integer(shape.flags)
    path = request.path(shape.path)
    if path.startswith(("/proc/self/", "/proc/thread-self/")):
        path = f"/proc/{request.thread}" + path.partition("self")[2]
    if not path:
        return os.open(start if flags & _AT_EMPTY_PATH else "", os.O_PATH)
    follows = request.call != "lchown" and not flags & _AT_SYMLINK_NOFOLLOW
    return os.open(os.path.join(start, path), os.O_PATH | (0 if follows else os.O_NOFOLLOW))


def _change(path: str, request: SystemCall, shape: _Shape) -> None:
    first, second = request.arguments[shape.values : shape.values + 2]

    def times(size: int) -> bytes | None:
        return request.memory(shape.values, size).ljust(size, b"\0") if first else None

    match shape.change:
        case "mode":
            kernel.call("fchmodat", kernel.AT_FDCWD, path, first)
        case "owner":
            kernel.call("fchownat", kernel.AT_FDCWD, path, first, second, 0)
        case "length":
            os.truncate(path, first)
        case "seconds":
            kernel.call("utime", path, times(16))
        case "microseconds":
            kernel.call("utimes", path, times(32))
        case "nanoseconds":
            kernel.call("utimensat", kernel.AT_FDCWD, path, times(32), 0)
