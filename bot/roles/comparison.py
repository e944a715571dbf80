"""The blind comparison: a reader scores two versions without knowing which is the newer."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import TypeVar

from bot.concurrency import settle, spawn
from bot.frozen import Frozen
from bot.git.files import changed_paths
from bot.model.caller import Caller, sharing_a_prefix
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, record
from bot.model.transport import Json
from bot.roles.prompt_parts import paragraphs, prompt, show_facts, show_files, task
from bot.roles.scorecard import Scorecard, Scored
from bot.run.artifact import Artifact
from bot.run.brief import Brief
from bot.run.state import Iteration

T = TypeVar("T")
Pair = tuple[Iteration, Iteration]  # the old and the new


class _Version(Frozen):
    scores: dict[str, Scored]
    meets_contract: bool = True


class _Submission(Frozen):
    a: _Version
    b: _Version


@dataclass(frozen=True)
class Reading:
    score: float
    meets_contract: bool


@dataclass(frozen=True)
class BlindReader:
    caller: Caller
    brief: Brief
    artifact: Artifact
    criteria: Sequence[str]

    def read(self, first: Pair, second: Pair, calls: int) -> list[tuple[Reading, Reading]]:
        """Each call's reading of the old and the new. `second` is shown the other way round."""

        def in_order(a: Iteration, b: Iteration) -> list[tuple[Reading, Reading]]:
            return _all_of(sharing_a_prefix([partial(self._ask, self._show(a, b))] * calls))

        orders = (first, second[::-1])
        forward, backward = _all_of(spawn(partial(in_order, *order)) for order in orders)
        return forward + [(old, new) for new, old in backward]

    def _show(self, a: Iteration, b: Iteration) -> str:
        artifact, mode = self.artifact, self.brief.options.mode
        first, second = artifact.candidates[a.n], artifact.candidates[b.n]
        differing = changed_paths(first, second)
        common = show_files("file", artifact, first, (p for p in first if p not in differing))
        parts = [task(self.brief)]
        if common and mode != "runnable":
            parts += ["Files that both versions share:", common]
        for label, iteration, files in (("a", a, first), ("b", b, second)):
            parts.append(f"Version {label.upper()}:")
            if mode != "runnable":
                present = [path for path in differing if path in files]
                parts.append(show_files(f"version-{label}", artifact, files, present))
            if mode != "judge":
                parts.append(show_facts(iteration.facts, f"version {label.upper()}"))
        return paragraphs(*parts)

    def _ask(self, versions: str, answering: threading.Event) -> tuple[Reading, Reading]:
        scorecard = Scorecard(self.criteria)

        def read(version: _Version) -> Reading:
            scores = (entry.score for entry in scorecard.read(version.scores).values())
            return Reading(fmean(scores), version.meets_contract)

        def accept(arguments: Json) -> tuple[Reading, Reading]:
            given = _Submission.model_validate(arguments)
            return read(given.a), read(given.b)

        fields = {"scores": scorecard.schema()}
        if self.brief.options.contract_is_prose:
            fields["meets_contract"] = {"type": "boolean"}
        schema = record(a=record(**fields), b=record(**fields))
        submit = Tool("submit_comparison", "Submit both versions' scores.", schema, accept)
        talk = Conversation(self.caller, prompt("comparison", "scale", "material"), submit)
        return talk.ask([block(versions, cached=True)], answering)


def _all_of(futures: Iterable[Future[T]]) -> list[T]:
    """Fewer readings, or more in one order, would not give the error rate that is promised."""
    results, errors = settle(futures)
    if errors:
        raise errors[0]
    return results
