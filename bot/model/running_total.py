"""An account for a host with no database. It sets no limit, and writes down what a kill would lose.

A run is saved only between iterations, so this is what tells the cost of the calls since then.
"""

import threading
from abc import ABC, abstractmethod

from bot.concurrency import Halt
from bot.model.meter import Claim, Reservation


class RunningTotal(ABC):
    def __init__(self, total: float) -> None:
        self._total = total  # the dollars that are spent or reserved
        self._lock = threading.Lock()

    def reserve(self, claim: Claim, halt: Halt) -> Reservation:
        self._add(claim.most)
        return Reservation(claim.most, lambda usage: self._add(usage.cost_usd - claim.most))

    def _add(self, usd: float) -> None:
        with self._lock:
            self._total += usd
            self._write(usd)

    @abstractmethod
    def _write(self, added: float) -> None:
        """The call that this pays for is made only afterwards."""
