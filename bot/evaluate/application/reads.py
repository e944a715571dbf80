"""Notices which of the target's files the application opens, in whatever language."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_OPENED_ONCE = 0x20 | 0x80000000  # IN_OPEN and IN_ONESHOT
_EVENT = struct.Struct("iIII")  # it has no name, since only files are watched


class _Notified:
    """Linux's way, since many of its machines keep no times of access."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._events = _checked(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._paths = {
            _checked(libc.inotify_add_watch(self._events, bytes(root / path), _OPENED_ONCE)): path
            for path in paths
        }

    def newly_read(self) -> set[str]:
        with suppress(BlockingIOError):  # nothing is new
            events = _EVENT.iter_unpack(os.read(self._events, 1 << 16))
            return {self._paths[watch] for watch, mask, *_ in events if mask & _OPENED_ONCE}
        return set()

    def close(self) -> None:
        os.close(self._events)


class _Accessed:
    """A time of access that is older than the last change moves with the next read."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self._files = {path: root / path for path in paths}
        for file in self._files.values():
            os.utime(file, ns=(0, file.stat().st_mtime_ns))

    def newly_read(self) -> set[str]:
        files = self._files.items()
        return {path for path, file in files if file.is_file() and file.stat().st_atime_ns}

    def close(self) -> None:
        """It holds nothing."""


def watch_reads(root: Path, paths: Iterable[str]) -> _Notified | _Accessed:
    return (_Notified if sys.platform == "linux" else _Accessed)(root, paths)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"inotify: {os.strerror(ctypes.get_errno())}")
    return result
