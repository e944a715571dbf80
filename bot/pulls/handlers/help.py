"""`/simmer help`."""

from dataclasses import dataclass
from typing import Self

from bot.pulls.command import Command, commands
from bot.pulls.parse.phrase import Phrase
from bot.pulls.render.notices import help_comment


@dataclass(frozen=True)
class Help(Command):
    VERB = "help"
    HELP = {}
    MISTAKEN_AS = ("status",)

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        return None if phrase.words else cls()

    def reply_at_once(self) -> str:
        listed = sorted(commands().values(), key=lambda command: command.HELP_ORDER)
        return help_comment({k: v for command in listed for k, v in command.HELP.items()})
