"""How a role learns what was measured. Each measure decides what each role may know of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

from bot.cached import cached_property
from bot.git.files import Files
from bot.markup import joined
from bot.run.candidate import Candidate

# What a role is told of goes by these names, or by that of an earlier or a blind version.
CANDIDATE, HEAD, DROPPED = "the candidate", "this version", "that attempt"


class Informant(Protocol):
    PROMPTS: ClassVar[tuple[str, ...]]

    def method(self, audience: "Audience") -> str: ...

    def inform(self, audience: "Audience", candidate: Candidate, whose: str) -> str: ...

    def output(self, candidate: Candidate) -> str | None: ...

    def has_room(self, candidate: Candidate) -> bool: ...

    def refusal(self, files: Files) -> str: ...


@dataclass(frozen=True)
class Audience:
    role: Literal["generator", "judge", "reader"]
    informants: Sequence[Informant]
    room: int  # characters

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(name for one in self.informants for name in one.PROMPTS))

    @cached_property
    def methods(self) -> str:
        return joined(*(one.method(self) for one in self.informants))

    def told_of(self, candidate: Candidate, whose: str) -> str:
        return joined(*(one.inform(self, candidate, whose) for one in self.informants))

    def output(self, candidate: Candidate) -> str | None:
        outputs = [one.output(candidate) for one in self.informants]
        return "\n".join(filter(None, outputs)) if set(outputs) - {None} else None
