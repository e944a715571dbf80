"""What a run learns of its models as it goes, so that no lesson is paid for twice."""

import re
import time
from collections.abc import Callable
from dataclasses import replace

from bot.model.messages import ModelRequest, is_cached

_BRIEF_CACHE_SECONDS = 300
_NEXT_EFFORT = {"max": "xhigh", "xhigh": "high"}
_ABOUT_EFFORT = re.compile(r"effort|output_config(?!.format)|not support thinking", re.I)
_ABOUT_SCHEMAS = re.compile(r"strict|schema|structured.?output|grammar|response_format", re.I)


class Adjustments:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.ample_tokens: dict[str, int] = {}  # by model, once a reply has needed more
        self.context_tokens: dict[str, int] = {}  # by model, once its server has said
        self._clock = clock
        self._unforced: set[tuple[str, str]] = set()
        self._rejected_efforts: set[tuple[str, str]] = set()
        self._last_sent: dict[int, float] = {}
        self._slow_prefixes: set[int] = set()

    def applied_to(self, request: ModelRequest) -> ModelRequest:
        effort = request.effort
        while effort and (request.model, effort) in self._rejected_efforts:
            effort = _NEXT_EFFORT.get(effort)
        return replace(
            request,
            effort=effort,
            forces_schema=(request.model, repr(request.submit)) not in self._unforced,
            caches_for_an_hour=self._returns_slowly(request),
        )

    def learn_from(self, request: ModelRequest, objection: str) -> bool:
        """Whether the request can be sent without what the provider objected to."""
        if request.effort and _ABOUT_EFFORT.search(objection):
            self._rejected_efforts.add((request.model, request.effort))
            return True
        if request.submit and request.forces_schema and _ABOUT_SCHEMAS.search(objection):
            self._unforced.add((request.model, repr(request.submit)))
            return True
        return False

    def _returns_slowly(self, request: ModelRequest) -> bool:
        """The hour's cache costs 60% more to write, so it is for a prefix that has expired once."""
        parts = request.parts
        end = next((n for n, part in enumerate(parts, 1) if is_cached(part)), None)
        if end is None:
            return False
        prefix = hash(repr((request.model, request.tools, request.system, parts[:end])))
        now = self._clock()
        if now - self._last_sent.get(prefix, now) > _BRIEF_CACHE_SECONDS:
            self._slow_prefixes.add(prefix)
        self._last_sent[prefix] = now
        return prefix in self._slow_prefixes
