"""The blind comparison: a reader scores two versions without knowing which is the newer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean
from typing import Any

from pydantic import create_model

from bot.concurrency import settle
from bot.frozen import Frozen
from bot.git.files import changed_paths
from bot.markup import joined
from bot.model.caller import Caller, sharing_a_prefix
from bot.model.conversation import Conversation
from bot.model.tools import answer_tool
from bot.roles.blind_view import blind_view
from bot.roles.file_views import room_for
from bot.roles.informant import Audience, Informant
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import prompt, task
from bot.roles.scorecard import InstructionCheck, Scorecard, by_number, scored_on
from bot.run.brief import Brief
from bot.run.candidate import Candidate
from bot.target.boundary import Boundary
from bot.target.view import View

Pair = tuple[Candidate, Candidate]  # the old and the new


class _Version(Frozen):
    scores: Scorecard = Scorecard()
    instructions: tuple[InstructionCheck, ...] = ()
    meets_contract: bool = True


@lru_cache(maxsize=256)
def _submission(criteria: tuple[str, ...]) -> type[Any]:
    version = scored_on(criteria, _Version)
    return create_model("Comparison", __base__=Frozen, a=(version, ...), b=(version, ...))


@dataclass(frozen=True)
class Reading:
    score: float
    meets_contract: bool
    meets: dict[int, bool]  # by instruction
    measurements: dict[int, str]  # for those that reading cannot tell


@dataclass(frozen=True)
class BlindReader:
    caller: Caller
    brief: Brief
    boundary: Boundary
    criteria: Sequence[str]
    informants: Sequence[Informant]

    def read(self, first: Pair, second: Pair, calls: int) -> list[tuple[Reading, Reading]]:
        """Each call's reading of the old and the new. `second` is shown the other way round."""
        old, new = first[0].files, first[1].files
        audience = Audience("reader", self.informants, room_for(self.caller))
        reads_files = self.brief.options.mode != "runnable"
        shown = blind_view(self.boundary, old, new, audience.room) if reads_files else None
        shared = joined(task(self.brief), shown.shared if shown else "")

        def in_order(a: Candidate, b: Candidate, is_swapped: bool) -> str:
            outputs = audience.told_of(a, "version A"), audience.told_of(b, "version B")
            differences = (
                joined("Where they differ:", shown.differences(is_swapped)) if shown else ""
            )
            return joined(differences, *outputs)

        view = View(self.boundary, old, hidden=changed_paths(old, new))
        orders = (in_order(*first, False), in_order(second[1], second[0], True))
        asks = [[partial(self._ask, [shared, order], view)] * calls for order in orders]
        # The second order starts once the first has put what the versions share in the cache.
        readings, errors = settle([future for ask in asks for future in sharing_a_prefix(ask)])
        if errors:  # fewer readings, or more in one order, would not give the promised error rate
            raise errors[0]
        return readings[:calls] + [(old, new) for new, old in readings[calls:]]

    def _ask(self, texts: list[str], view: View) -> tuple[Reading, Reading]:
        def read(version: _Version) -> Reading:
            scores = [entry.score for entry in version.scores.by_criterion(self.criteria).values()]
            checks = by_number(version.instructions, self.brief)
            return Reading(fmean(scores or [0]), version.meets_contract, *checks)

        needed = {
            "scores": self.criteria,
            "instructions": self.brief.instructions,
            "meets_contract": self.brief.options.contract_is_prose,
        }
        submit = answer_tool(
            "submit_comparison",
            "Submit both versions' scores.",
            _submission(tuple(self.criteria)),
            lambda given: (read(given.a), read(given.b)),
            only_if={f"{side}.{name}": needed[name] for side in "ab" for name in needed},
        )
        system = prompt("comparison", "scale", "material")
        talk = Conversation(self.caller, system, submit, lookup_tools(lambda: view))
        return talk.ask(cached=texts)
