"""Keeps races that share a store from interleaving their calls to the model under test."""

import fcntl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

IDLE_SECONDS = 1.0


class BatchLock:
    """Lets one call through at a time, and stays with its owner until the calls pause.

    A local server caches the last prompt, so one prompt's cases are much faster in a row.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("w")
        self._calling = threading.Lock()
        self._idle: threading.Timer | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._calling:
            if self._idle:
                self._idle.cancel()
            fcntl.flock(self._file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                self._idle = threading.Timer(IDLE_SECONDS, self._release)
                self._idle.daemon = True
                self._idle.start()

    def close(self) -> None:
        self._idle = None
        self._file.close()

    def _release(self) -> None:
        with self._calling:
            if self._idle is threading.current_thread():
                fcntl.flock(self._file, fcntl.LOCK_UN)
