"""Limits the files that a process can open, with whichever version of Landlock the kernel has."""

import os
import stat
import struct

from bot.sandbox.supervisor import kernel

MOVES_SINCE = 2  # before this version, no file can be moved or linked to another directory
SCOPES_SINCE = 6  # from this one on, signals and abstract sockets stay inside the sandbox
SOCKETS_SINCE = 9  # and from this one, a Unix socket can be reached only where one may write
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIRECTORY = 1, 2, 4, 8
_MOVE, _TRUNCATE, _CONNECT = 1 << 13, 1 << 14, 1 << 16
_RIGHTS_SINCE = {1: _MOVE - 1, MOVES_SINCE: _MOVE, 3: _TRUNCATE, SOCKETS_SINCE: _CONNECT}
_READING = _EXECUTE | _READ_FILE | _READ_DIRECTORY
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONNECT
_ASK_VERSION, _PATH_BENEATH, _BOTH_SCOPES = 1, 1, 3


def version() -> int:
    """0 if the kernel has no Landlock, or withholds it."""
    try:
        return kernel.call("landlock_create_ruleset", None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(abi: int, read: list[str], write: list[str]) -> None:
    everything = sum(rights for since, rights in _RIGHTS_SINCE.items() if abi >= since)
    handled = struct.pack("QQQ", everything, 0, _BOTH_SCOPES if abi >= SCOPES_SINCE else 0)
    ruleset = kernel.call("landlock_create_ruleset", handled, len(handled), 0)
    for paths, rights in ((read, _READING), (write, everything)):
        for path in filter(os.path.exists, paths):
            _allow(ruleset, path, rights)
    kernel.call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    """A rule on a link is on the link itself, and so allows nothing."""
    handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    if not stat.S_ISDIR(os.fstat(handle).st_mode):
        rights &= _OF_A_FILE
    kernel.call("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, handle), 0)
    os.close(handle)
