"""The shape of a set of scores in a tool call. No score is ever defaulted or clamped."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field, StringConstraints, WithJsonSchema, create_model

from bot.config.schema import loosely
from bot.frozen import Frozen
from bot.markup import one_line
from bot.model.conversation import BadReply
from bot.run.brief import Brief

Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Scored(Frozen):
    evidence: Prose  # first, so that the score is written after it and follows from it
    score: Annotated[
        int,
        Field(strict=True, ge=1, le=10),
        WithJsonSchema({"type": "integer", "enum": list(range(1, 11))}),
    ]


class InstructionCheck(Frozen):
    number: int
    evidence: str
    measurement: str  # what would have to be run to tell, if reading cannot
    met: bool


def by_number(
    checks: Iterable[InstructionCheck], brief: Brief
) -> tuple[dict[int, bool], dict[int, str]]:
    """Whether each instruction is met; and for those of which that cannot be told, what would."""
    given, meets, measurements = {check.number: check for check in checks}, {}, {}
    for n, instruction in enumerate(brief.instructions, 1):
        if n not in given:
            raise BadReply(f"nothing is said of instruction {n}")
        if brief.cannot_meet(instruction):
            meets[n] = False
        elif measurement := said(given[n].measurement, 300):
            measurements[n] = measurement
        else:
            meets[n] = given[n].met
    return meets, measurements


def said(text: str, limit: int) -> str:
    """Asked to leave a field empty, a model may write that it has nothing to say."""
    line = one_line(text, limit)
    return "" if line.lower().strip(" .") in ("no", "none", "n/a", "false", "-") else line


class Scorecard(Frozen):
    def by_criterion(self, criteria: Iterable[str]) -> dict[str, Scored]:
        return dict(zip(criteria, dict(self).values(), strict=True))


@lru_cache(maxsize=256)
def scored_on(criteria: tuple[str, ...], answer: type[Any]) -> type[Any]:
    """`answer`, with a `scores` field that has one entry for each criterion."""
    if not criteria:
        return answer
    fields: dict[str, Any] = {}
    keys: set[str] = set()
    for number, name in enumerate(criteria, 1):
        # Criteria may have any name, but a tool's property names are limited to a few characters.
        key = re.sub(r"[^a-z0-9_]", "", loosely(name))[:48]
        keys.add(key := key if key and key not in keys else f"{key}.{number}")
        description = None if key == loosely(name) else name
        fields[f"criterion_{number}"] = (Scored, Field(alias=key, description=description))
    scores = create_model("Scores", __base__=Scorecard, **fields)
    return create_model(answer.__name__, __base__=answer, scores=(scores, ...))
