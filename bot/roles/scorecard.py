"""The shape of a set of scores in a tool call. No score is ever defaulted or clamped."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, StringConstraints

from bot.config.schema import loosely
from bot.frozen import Frozen
from bot.model.conversation import BadReply
from bot.model.tools import record, string
from bot.model.transport import Json

Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Scored(Frozen):
    evidence: Prose
    score: int = Field(strict=True, ge=1, le=10)


class Scorecard:
    """Criteria may have any name, but a tool's property names are limited to a few characters."""

    def __init__(self, criteria: Iterable[str]) -> None:
        self._names: dict[str, str] = {}
        for number, name in enumerate(criteria, 1):
            key = re.sub(r"[^a-z0-9_]", "", loosely(name))[:48]
            self._names[key if key and key not in self._names else f"{key}.{number}"] = name

    def schema(self) -> Json:
        # Evidence comes first, so that the score is written after it and follows from it.
        entry = record(evidence=string(), score={"type": "integer", "enum": list(range(1, 11))})
        return record(
            **{
                key: entry if key == loosely(name) else entry | {"description": name}
                for key, name in self._names.items()
            }
        )

    def read(self, given: dict[str, Scored]) -> dict[str, Scored]:
        if missing := [key for key in self._names if key not in given]:
            raise BadReply(f"there is no score for `{'`, `'.join(missing)}`")
        return {name: given[key] for key, name in self._names.items()}
