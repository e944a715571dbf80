"""What a run is asked to do. Fixed before the first score is given."""

from typing import Literal

from bot.config.schema import Options
from bot.frozen import Frozen
from bot.target.definition import Target


class ReviewThread(Frozen):
    path: str
    line: int | None
    text: str
    url: str


class Brief(Frozen):
    target: Target
    options: Options
    criteria_from: Literal["config", "comment", "inferred"]
    guidance: str = ""
    title: str = ""
    description: str = ""
    threads: tuple[ReviewThread, ...] = ()
