"""A `cached_property` with a lock for each instance.

Python 3.11's has one lock for all instances, so one run's slow script, model or remote would hold
up every other run in the App.
"""

import functools
import threading
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:  # mypy takes only the original for a property
    from functools import cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801
        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            kept = vars(instance)
            with kept.setdefault(f"{self.attrname} lock", threading.RLock()):
                if self.attrname not in kept:
                    kept[self.attrname] = self.func(instance)
            return kept[self.attrname]
