"""Keeps one version of the application checked out, for the shown or for the held-back cases."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Stage(Generic[Key, Value]):
    """Many may use what is open. Whoever needs another waits for them, and then replaces it."""

    def __init__(self, opening: Callable[[Key], AbstractContextManager[Value]]) -> None:
        self._opening = opening
        self._open: tuple[Key, Value] | None = None
        self._closing = ExitStack()
        self._users = 0
        self._changed = threading.Condition()

    @contextmanager
    def using(self, key: Key) -> Iterator[Value]:
        with self._changed:
            self._changed.wait_for(lambda: not self._users or self._holds(key))
            if self._open is None or not self._holds(key):
                self.clear()
                self._open = key, self._closing.enter_context(self._opening(key))
                self._changed.notify_all()
            value = self._open[1]
            self._users += 1
        try:
            yield value
        finally:
            with self._changed:
                self._users -= 1
                self._changed.notify_all()

    def clear(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._users)
            self._open = None
            self._closing.close()

    def _holds(self, key: Key) -> bool:
        return self._open is not None and self._open[0] == key
