"""What a command has spent or reserved, kept in a ref since nothing on a runner outlives a job."""

import logging
import re

from bot.errors import SimmerError
from bot.git.clone import Author, Change, Clone, RefMoved
from bot.model.running_total import RunningTotal
from bot.pulls.request import Request

log = logging.getLogger(__name__)

# The ref holds this much more than is needed, so that most calls wait for no push.
_MARGIN = 1.1


def spending_ref(pull: int, key: str) -> str:
    """It starts as a run's ref does, which is how the workflow sees what a close must delete."""
    return f"refs/simmer/pr{pull}-running-{key}"


class SpendingRef(RunningTotal):
    """The latest commit's message is the dollars."""

    def __init__(self, clone: Clone, request: Request, author: Author) -> None:
        super().__init__(0)
        self._clone = clone
        self._ref = spending_ref(request.pull, request.key)
        self._author = author
        self._tip: str | None = None
        self._pushed = 0.0

    def spent_by_command(self) -> float:
        with self._lock:
            if self._tip is None and self._clone.remote_refs(self._ref):
                (self._tip,) = self._clone.fetch(self._ref)
                found = re.fullmatch(r"\d{1,9}\.\d+\n", self._clone.messages(self._tip)[0][1])
                self._total = self._pushed = float(found[0]) if found else 0
            return self._total

    def close(self) -> None:
        """Once the command has ended."""
        if self._tip:
            self._push("")

    def _write(self, added: float) -> None:
        if added > 0 and not self._total <= self._pushed <= self._total * _MARGIN**2:
            self._pushed = self._total * _MARGIN
            self._tip = self._clone.commit(
                self._tip, Change(f"{self._pushed:.6f}\n", {}), self._author
            )
            self._push(self._tip)

    def _push(self, commit: str) -> None:
        """A run does not end for this: the ref matters only if the job is killed as well."""
        try:
            self._clone.push(commit, self._ref)
        except (SimmerError, RefMoved) as error:
            log.warning("%s is behind: %s", self._ref, error)
