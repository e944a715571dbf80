"""Who has write access, at a cost that a flood of commands from strangers cannot raise."""

import logging
import time
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from math import inf

from bot.github.api import Api
from bot.github.client import Denied
from bot.github.payloads import Repository

log = logging.getLogger(__name__)

# More denials than this within the window are a flood.
USUAL_DENIALS = 5
_WINDOW_SECONDS = 600
_FRESH_SECONDS = 60  # how long a flood can hide that someone was given access
_MOST_WRITERS = 1000


@dataclass
class _Known:
    """About one repository. Logins are in lower case."""

    denied_at: deque[float] = field(default_factory=lambda: deque(maxlen=USUAL_DENIALS + 1))
    listed_at: float = -inf
    writers: set[str] | None = None  # None if they cannot all be listed
    strangers: set[str] = field(default_factory=set)

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self.listed_at < _FRESH_SECONDS


class Permissions:
    """A yes always comes from GitHub itself. Only a no is remembered, and only in a flood."""

    def __init__(self) -> None:
        self._of = lru_cache(maxsize=1000)(lambda _repository_id: _Known())

    def can_write(self, api: Api, repository: Repository, login: str) -> bool:
        known = self._of(repository.id)
        if self.is_flooded(repository) and not known.is_fresh:
            known.writers, known.strangers = _writers(api, repository), set()
            known.listed_at = time.monotonic()
        if not self.is_known_stranger(repository, login) and api.can_write(login):
            return True
        if known.is_fresh:
            known.strangers.add(login.lower())
        self.note_denial(repository)
        return False

    def note_denial(self, repository: Repository) -> None:
        self._of(repository.id).denied_at.append(time.monotonic())

    def is_flooded(self, repository: Repository) -> bool:
        times = self._of(repository.id).denied_at
        return len(times) > USUAL_DENIALS and time.monotonic() - times[0] < _WINDOW_SECONDS

    def is_known_stranger(self, repository: Repository, login: str) -> bool:
        """Makes no call."""
        known, name = self._of(repository.id), login.lower()
        is_unlisted = known.writers is not None and name not in known.writers
        return known.is_fresh and (is_unlisted or name in known.strangers)


def _writers(api: Api, repository: Repository) -> set[str] | None:
    """GitHub's list includes those who have their access through a team or the organisation."""
    listed = api.client.pages(f"/repos/{repository.full_name}/collaborators", permission="push")
    try:
        writers = {user["login"].lower() for user in islice(listed, _MOST_WRITERS)}
    except Denied as error:
        log.info("the people with write access cannot be listed: %s", error)
        return None
    return writers if 0 < len(writers) < _MOST_WRITERS else None
