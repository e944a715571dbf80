"""`program`: a shell line that is run for each case."""

import json
import time
from collections.abc import Mapping
from typing import Any

from bot.evaluate.application.attempt import Attempt, Launcher, how_it_ended
from bot.gateway.outlet import attached


class Program(Launcher):
    def attempt(self, case: str, inputs: Mapping[str, Any]) -> Attempt:
        session, began = self.new_session(case), time.monotonic()
        with attached(session, self.timeout, f"{json.dumps(inputs)}\n".encode()) as attachments:
            finished = self.checkout.run(self.command, attached=attachments)
            seconds = time.monotonic() - began
        if finished.status:
            return Attempt(session, seconds, fault=how_it_ended(finished))
        return Attempt(session, seconds, finished.redact(finished.stdout.rstrip("\n")))

    def close(self) -> None:
        """Nothing runs between cases."""
