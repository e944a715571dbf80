"""What the loop tells its listeners: the comment, the check run, the run branch, the terminal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bot.run.state import Run

Phase = Literal[
    "setting up",
    "generating",
    "evaluating",
    "running cases",
    "judging",
    "judging again",
    "confirming",
]


@dataclass(frozen=True)
class PhaseBegan:
    run: Run
    phase: Phase


@dataclass(frozen=True)
class IterationEnded:
    run: Run


@dataclass(frozen=True)
class CasesRan:
    """At most one a second."""

    run: Run
    count: int  # by this command
    phase: Phase = "running cases"


Event = PhaseBegan | IterationEnded | CasesRan
Listener = Callable[[Event], None]
