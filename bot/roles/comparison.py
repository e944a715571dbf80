"""The blind comparison: a reader scores two versions without knowing which is the newer."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean
from typing import Any, TypeVar

from pydantic import create_model

from bot.concurrency import settle, spawn
from bot.frozen import Frozen
from bot.git.files import changed_paths
from bot.model.caller import Caller, sharing_a_prefix
from bot.model.conversation import Conversation, block
from bot.model.tools import answer_tool
from bot.roles.prompt_parts import paragraphs, prompt, show_evidence, show_files, task
from bot.roles.scorecard import Scorecard, scored_on
from bot.run.brief import Brief
from bot.run.candidate import Candidate
from bot.target.boundary import Boundary

T = TypeVar("T")
Pair = tuple[Candidate, Candidate]  # the old and the new


class _Version(Frozen):
    scores: Scorecard


class _VersionUnderContract(_Version):
    meets_contract: bool = True


@lru_cache(maxsize=256)
def _submission(criteria: tuple[str, ...], with_contract: bool) -> type[Any]:
    version = scored_on(criteria, _VersionUnderContract if with_contract else _Version)
    return create_model("Comparison", __base__=Frozen, a=(version, ...), b=(version, ...))


@dataclass(frozen=True)
class Reading:
    score: float
    meets_contract: bool


@dataclass(frozen=True)
class BlindReader:
    caller: Caller
    brief: Brief
    boundary: Boundary
    criteria: Sequence[str]

    def read(self, first: Pair, second: Pair, calls: int) -> list[tuple[Reading, Reading]]:
        """Each call's reading of the old and the new. `second` is shown the other way round."""

        def in_order(a: Candidate, b: Candidate) -> list[tuple[Reading, Reading]]:
            return _all_of(sharing_a_prefix([partial(self._ask, self._show(a, b))] * calls))

        orders = (first, second[::-1])
        forward, backward = _all_of(spawn(partial(in_order, *order)) for order in orders)
        return forward + [(old, new) for new, old in backward]

    def _show(self, a: Candidate, b: Candidate) -> str:
        boundary, mode = self.boundary, self.brief.options.mode
        first, second = a.files, b.files
        differing = changed_paths(first, second)
        common = show_files("file", boundary, first, (p for p in first if p not in differing))
        parts = [task(self.brief)]
        if common and mode != "runnable":
            parts += ["Files that both versions share:", common]
        for label, candidate, files in (("a", a, first), ("b", b, second)):
            parts.append(f"Version {label.upper()}:")
            if mode != "runnable":
                present = [path for path in differing if path in files]
                parts.append(show_files(f"version-{label}", boundary, files, present))
            if mode != "judge":
                parts.append(show_evidence(candidate.evidence, f"version {label.upper()}"))
        return paragraphs(*parts)

    def _ask(self, versions: str, answering: threading.Event) -> tuple[Reading, Reading]:
        def read(version: _Version) -> Reading:
            scores = (entry.score for entry in version.scores.by_criterion(self.criteria).values())
            return Reading(fmean(scores), getattr(version, "meets_contract", True))

        submit = answer_tool(
            "submit_comparison",
            "Submit both versions' scores.",
            _submission(tuple(self.criteria), self.brief.options.contract_is_prose),
            lambda given: (read(given.a), read(given.b)),
        )
        talk = Conversation(self.caller, prompt("comparison", "scale", "material"), submit)
        return talk.ask([block(versions, cached=True)], answering)


def _all_of(futures: Iterable[Future[T]]) -> list[T]:
    """Fewer readings, or more in one order, would not give the error rate that is promised."""
    results, errors = settle(futures)
    if errors:
        raise errors[0]
    return results
