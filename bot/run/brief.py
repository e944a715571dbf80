"""What a run is asked to do."""

from dataclasses import dataclass
from typing import Literal

from bot.config.schema import Options
from bot.target.definition import Target


@dataclass(frozen=True, kw_only=True)
class ReviewThread:
    path: str
    line: int | None
    text: str
    url: str


@dataclass(frozen=True, kw_only=True)
class Brief:
    target: Target
    options: Options
    criteria_from: Literal["config", "comment", "inferred"]
    guidance: str = ""
    title: str = ""
    description: str = ""
    threads: tuple[ReviewThread, ...] = ()
