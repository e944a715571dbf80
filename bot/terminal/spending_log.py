"""What a terminal's run has spent or reserved, kept in a file beside its records."""

import math
from pathlib import Path

from bot.errors import Refusal, SimmerError
from bot.model.running_total import RunningTotal
from bot.run.state import Run

SPENDING_LOG = "spending.log"


class SpendingLog(RunningTotal):
    """The file's lines add up to the run's dollars."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.usage.cost_usd)
        self._spent_before = run.spent_before
        self._file: Path | None = None

    def keep_in(self, file: Path) -> None:
        """From now on. What the file already holds is an interrupted command's, and counts."""
        with self._lock:
            if self._file is None:
                logged = _sum_of(file)
                self._file, self._total = file, max(self._total, logged)
                self._write(self._total - logged)

    def spent_by_command(self) -> float:
        return self._total - self._spent_before

    def close(self) -> None:
        """Once the records hold the whole cost."""
        with self._lock:
            if self._file:
                self._file.unlink(missing_ok=True)
            self._file = None

    def _write(self, added: float) -> None:
        if self._file is None:
            return
        try:
            with self._file.open("a") as log:
                log.write(f"{added}\n")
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
