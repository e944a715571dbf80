"""A worker's place in the data directory: a lasting name, and scratch space.

A restarted process takes the directory that its dead predecessor held, and so resumes its runs at
once, where another machine would first have to miss its heartbeat.
"""

import fcntl
import itertools
import logging
import uuid
from pathlib import Path
from typing import TextIO

from bot.sandbox.working_copy import remove

log = logging.getLogger(__name__)


class WorkerDirectory:
    def __init__(self, data_dir: Path) -> None:
        self._workers = data_dir.resolve() / "workers"
        self.sweep()
        directories = (self._workers / str(number) for number in itertools.count())
        directory, self._lock = next((d, lock) for d in directories if (lock := _try_lock(d)))
        self.worker_id = self._lock.read()
        if not self.worker_id:
            self.worker_id = uuid.uuid4().hex
            self._lock.write(self.worker_id)
            self._lock.flush()
        self.scratch = directory / "scratch"
        self.scratch.mkdir(exist_ok=True)

    def sweep(self) -> None:
        """Remove the clones that dead workers left behind."""
        for directory in self._workers.glob("*/"):
            if lock := _try_lock(directory):
                with lock:
                    _discard(directory / "scratch")


def _discard(scratch: Path) -> None:
    try:
        remove(scratch)
    except OSError as error:  # litter is no reason not to start
        log.warning("%s could not be removed: %s", scratch, error)


def _try_lock(directory: Path) -> TextIO | None:
    """The kernel lets go of the lock when its process dies."""
    directory.mkdir(parents=True, exist_ok=True)
    file = (directory / "id").open("a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    file.seek(0)
    return file
