"""A case: what the prompt is given, and what the reply must be like."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from bot.cached import cached_property
from bot.errors import SimmerError
from bot.evaluate.cases.results import NonAnswer
from bot.evaluate.cases.split import likeness


class CaseError(SimmerError):
    """One case could not be run or graded. It is neither a pass nor a gain, and the rest go on."""


class NotReached(CaseError):
    """The provider gave no reply, which says nothing of the prompt."""


@dataclass(frozen=True)
class Mark:
    score: float  # from 0 to 1, which is a pass
    why: str = ""  # it is under 1
    right_parts: tuple[int, ...] = ()  # of the wanted ones, if the reply cannot tell


@dataclass(frozen=True)
class CaseAnswer:
    """What one version of the target made of one case."""

    text: str
    lack: NonAnswer | None = None  # why it is no whole answer, which fails whatever the case asks
    usd: float = 0  # what its model calls cost, also those that were not paid for again
    seconds: float = 0  # how long it took, without waits for the budget or for another try
    fault: str = ""  # a line on why an application gave no reply
    trace: str = ""  # what each of an application's calls sent and got
    mark: Mark | None = None  # if what ran the case has graded it too


class BadCase(SimmerError):
    """Something wrong in a cases file. The reader adds the file's name and the line."""

    def __init__(self, problem: str, line: int = 0) -> None:
        super().__init__(problem)
        self.line = line


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Where a `BadCase` is, unless it says so itself."""
    try:
        yield
    except BadCase as error:
        error.line = error.line or line
        raise


@dataclass(frozen=True)
class Assertion:
    kind: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    text: str


@dataclass(frozen=True)
class Case:
    input: str  # one text for the variables that the prompt uses
    variables: Mapping[str, str]  # by lower-case name
    assertions: tuple[Assertion, ...] = ()  # with none, the reply is graded on the criteria
    line: int = 0
    # Every column but the answers, with its name's letter case and its JSON type.
    inputs: Mapping[str, Any] = field(default_factory=dict)
    message: tuple[Turn, ...] = ()  # its `input`, where that follows a bare prompt
    withheld: Mapping[str, str] = field(default_factory=dict)  # the columns that only grading reads

    @cached_property
    def id(self) -> str:
        """Changes with the input or an assertion, so a stored result is never for an older row."""
        # `False` is a part of the ids that releases have stored.
        return digest(self.input, [(each.kind, each.values, False) for each in self.assertions])

    @property
    def columns(self) -> dict[str, str]:
        """All but the answers."""
        return {**self.withheld, **self.variables}

    @cached_property
    def likeness(self) -> str:
        return likeness(self.input)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
