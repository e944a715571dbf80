"""`/simmer stop`. Each host carries it out at once, since only it knows what is running."""

from dataclasses import dataclass
from typing import Self

from bot.pulls.command import Command
from bot.pulls.parse.phrase import Phrase


@dataclass(frozen=True)
class Stop(Command):
    VERB = "stop"
    HELP = {"/simmer stop": "Ends the run with the best so far."}
    HELP_ORDER = 30
    MISTAKEN_AS = ("cancel", "abort", "halt", "quit", "pause")

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        if phrase.is_guidance:
            return None
        if phrase.words:
            raise phrase.unexpected("nothing")
        return cls()
