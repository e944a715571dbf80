"""What a terminal's run has spent or reserved, written down before each call is made.

The records are saved only between iterations, so this is what tells `--more` the cost of the calls
that a kill cut off.
"""

import math
import threading
from pathlib import Path

from bot.concurrency import Halt
from bot.errors import Refusal, SimmerError
from bot.model.meter import Claim, Reservation
from bot.run.state import Run

SPENDING_LOG = "spending.log"


class SpendingLog:
    """An account with no limit of its own. The file's lines add up to the run's dollars."""

    def __init__(self, run: Run) -> None:
        self._spent_before = run.spent_before
        self._total = run.usage.cost_usd
        self._file: Path | None = None
        self._lock = threading.Lock()

    def keep_in(self, file: Path) -> None:
        """From now on. What the file already holds is an interrupted command's, and counts."""
        with self._lock:
            if self._file is None:
                logged = _sum_of(file)
                self._file, self._total = file, max(self._total, logged)
                self._append(self._total - logged)

    def reserve(self, claim: Claim, halt: Halt) -> Reservation:
        self._add(claim.most)
        return Reservation(claim.most, lambda usage: self._add(usage.cost_usd - claim.most))

    def spent_by_command(self) -> float:
        return self._total - self._spent_before

    def close(self) -> None:
        """Once the records hold the whole cost."""
        with self._lock:
            if self._file:
                self._file.unlink(missing_ok=True)
            self._file = None

    def _add(self, usd: float) -> None:
        with self._lock:
            self._total += usd
            self._append(usd)

    def _append(self, usd: float) -> None:
        if self._file is None:
            return
        try:
            with self._file.open("a") as log:
                log.write(f"{usd}\n")
        except OSError as error:
            raise SimmerError(f"`{self._file}` cannot be written: {error.strerror}.") from error


def _sum_of(file: Path) -> float:
    try:
        total = sum(map(float, file.read_bytes().split())) if file.exists() else 0
    except (OSError, ValueError) as error:
        raise Refusal(f"`{file}` cannot be read. Delete it to go on without it.") from error
    if not math.isfinite(total):
        raise Refusal(f"`{file}` is damaged. Delete it to go on without it.")
    return total
