"""What the steps of one run work with. The run's state is not here: steps take it and return it."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.concurrency import Halt
from bot.evaluate.checks import Checks
from bot.loop.events import Listener, Phase, PhaseBegan
from bot.model.caller import Caller
from bot.roles.agency import Agency
from bot.run.state import Run
from bot.target.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class LoopContext:
    boundary: Boundary
    checks: Checks
    writer: Caller  # the generator's model
    reader: Caller  # every other role's
    agency: Agency
    halt: Halt
    listener: Listener
    with_costs: Callable[[Run], Run]  # adds the money and the time spent so far

    def announce(self, run: Run, phase: Phase) -> None:
        self.listener(PhaseBegan(self.with_costs(run), phase))
        self.halt.check()
