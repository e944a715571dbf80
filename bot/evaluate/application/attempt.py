"""One case's run through the application, whichever way that is started."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from bot.evaluate.cases.case import Mark
from bot.gateway.session import Session
from bot.redaction import Redactor
from bot.sandbox.finished import Finished
from bot.sandbox.runner import Checkout

_FAULT_CHARACTERS = 1_200


@dataclass(frozen=True)
class Attempt:
    session: Session
    seconds: float
    text: str = ""
    fault: str = ""  # why there is no reply
    mark: Mark | None = None


@dataclass
class Launcher(ABC):
    command: str
    checkout: Checkout
    new_session: Callable[[str], Session]  # is given a name for what the calls belong to
    timeout: float
    redact: Redactor

    @abstractmethod
    def attempt(self, case: str, inputs: Mapping[str, Any]) -> Attempt: ...

    @abstractmethod
    def close(self) -> None: ...


def how_it_ended(finished: Finished) -> str:
    """A hint on opening the network would mislead, since an application never gets it."""
    return f"It exited with status {finished.status}.\n{ending_of(finished.output)}".strip()


def ending_of(output: str) -> str:
    return output[-_FAULT_CHARACTERS:]
