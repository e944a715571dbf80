"""What a `/simmer` command is, and which one a comment holds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Self

from bot.errors import Refusal
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.parse.command_line import find_command
from bot.pulls.parse.phrase import Phrase, read_phrase


class Command(ABC):
    """To add one, put a subclass in a new file in `handlers/`."""

    VERB: ClassVar[str]  # empty for the command that takes what no other does
    HELP: ClassVar[Mapping[str, str]]  # examples, each with what it does
    HELP_ORDER: ClassVar[int] = 50
    # Alone, these words would be guidance, and start a run that nobody meant to pay for.
    MISTAKEN_AS: ClassVar[tuple[str, ...]] = ()
    SPENDS: ClassVar[bool] = False  # whether it counts against the operator's limits

    @classmethod
    @abstractmethod
    def read(cls, phrase: Phrase) -> Self | None:
        """Given a phrase that starts with VERB. None leaves it as guidance for a new run."""

    def reply_at_once(self) -> str | None:
        """The whole answer, if it needs neither the repository nor a turn in the queue."""
        return None

    def perform(self, context: CommandContext) -> CommandResult:
        """Must be safe to repeat after a crash."""
        raise NotImplementedError(f"`{self.VERB}` is answered before it is queued")


def commands() -> dict[str, type[Command]]:
    """They are all defined once the package `handlers` has been imported."""
    return {command.VERB: command for command in Command.__subclasses__()}


def parse(body: str) -> Command | None:
    """None if the comment is not for Simmer. Raises a Refusal if it is, and is malformed."""
    addressed = find_command(body)
    if addressed is None:
        return None
    phrase = read_phrase(addressed)
    if phrase.verb in commands() and (command := commands()[phrase.verb].read(phrase)):
        return command
    for verb, other in commands().items():
        if phrase.verb in other.MISTAKEN_AS and not phrase.words:
            raise Refusal(f"`{phrase.verb}` is not a command. Did you mean `/simmer {verb}`?")
    return commands()[""].read(phrase)
