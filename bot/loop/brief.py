"""What a run is asked to do. Fixed before the first score is given."""

from typing import Literal

from bot.config.schema import Options
from bot.frozen import Frozen


class Target(Frozen):
    kind: Literal["file", "workspace", "pasted", "seedless"]
    paths: tuple[str, ...]
    named: tuple[str, ...] = ()  # as the user or the config spelled them out
    directories: tuple[str, ...] = ()  # where the generator may add files
    may_nest: bool = True  # in their subdirectories too
    sections: dict[str, tuple[tuple[int, int], ...]] = {}
    left_out: dict[str, str] = {}  # path to reason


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
