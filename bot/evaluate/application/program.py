"""`program`: a shell line that is run for each case."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.evaluate.application.attempt import Attempt, NewSession, how_it_ended
from bot.gateway.outlet import attached
from bot.sandbox.runner import Checkout


@dataclass(frozen=True)
class Program:
    line: str
    checkout: Checkout
    new_session: NewSession
    timeout: float

    def attempt(self, case: str, inputs: Mapping[str, Any]) -> Attempt:
        session, began = self.new_session(case), time.monotonic()
        with attached(session, self.timeout, f"{json.dumps(inputs)}\n".encode()) as attachments:
            finished = self.checkout.run(self.line, attached=attachments)
            seconds = time.monotonic() - began
        if finished.status:
            return Attempt(session, seconds, fault=how_it_ended(finished))
        return Attempt(session, seconds, finished.redact(finished.stdout.rstrip("\n")))

    def close(self) -> None:
        """Nothing runs between cases."""
