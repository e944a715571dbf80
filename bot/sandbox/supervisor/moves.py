"""Moves and links a script's files between its own directories, which the first Landlock forbids.

Cargo, for one, cannot build without that. Anything else is left to the kernel, and so to Landlock.
"""

import contextlib
import os

from bot.sandbox.supervisor import kernel
from bot.sandbox.supervisor.order import is_within
from bot.sandbox.supervisor.request import SystemCall

# Where each call has its two paths. In those with "at", a directory comes before each.
CALLS = {
    "rename": (0, 1),
    "link": (0, 1),
    "renameat": (1, 3),
    "renameat2": (1, 3),
    "linkat": (1, 3),
}
_FLAGS_AT, _NO_REPLACE = 4, 1


def carry_out(request: SystemCall, writable: list[str]) -> None:
    flags = request.integer(_FLAGS_AT) if request.call in ("renameat2", "linkat") else 0
    with contextlib.ExitStack() as stack:
        places: list[int | str] = []
        for position in CALLS[request.call]:
            start = request.descriptor(position - 1 if "at" in request.call else None)
            directory, name = os.path.split(request.path(position).rstrip("/"))
            handle = os.open(os.path.join(start, directory), os.O_PATH)
            stack.callback(os.close, handle)
            is_own = is_within(os.readlink(f"/proc/self/fd/{handle}"), writable)
            if not (is_own and name and flags in (0, _NO_REPLACE)):
                request.leave_to_the_kernel()
                return
            places += [handle, name]
        kernel.call("linkat" if "link" in request.call else "renameat2", *places, flags)
    request.succeed()
