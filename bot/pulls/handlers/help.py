"""`/simmer help`."""

from dataclasses import dataclass
from typing import Self

from bot.pulls.command import Command, commands
from bot.pulls.parse.phrase import Phrase

_HELP = """\
### Simmer

I refine files against criteria, one commit per iteration, and check that the gain is real.

| Comment | What happens |
|:--|:--|
{rows}

Keys: `iterations=5`, `criteria=clarity,tone`, `primary=clarity`, `judge=single` or `board`, \
`scope=file`, `candidates=3`, `variants=3`, `cases=FILE` or `draft`, `budget_usd=2`, \
`apply=manual` or `suggest`, `fresh=true`, `config=pr`, `sha=COMMIT`.

Your words are instructions, which I keep for this pull request until you say `fresh=true`.

Below the command, a list of `- name: what 10/10 looks like` gives criteria, and a fenced block \
is refined in place of a file. Defaults live in `.github/simmer.yml`."""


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
        examples = (example for command in listed for example in command.HELP.items())
        return _HELP.format(rows="\n".join(f"| `{typed}` | {does} |" for typed, does in examples))
