"""What the steps of one run work with. The run's state is not here: steps take and return it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bot.concurrency import Halt
from bot.loop.events import Listener, Phase, PhaseBegan
from bot.measures.catalog import measures_of
from bot.measures.instruments import Instruments
from bot.measures.measure import Measure
from bot.model.caller import Caller
from bot.roles.agency import Agency
from bot.roles.board import judge
from bot.roles.file_views import room_for
from bot.roles.informant import Audience
from bot.roles.judge_view import Entry
from bot.run.candidate import Candidate
from bot.run.judgement import Judgement
from bot.run.state import Run
from bot.target.boundary import open_boundary


@dataclass(frozen=True, kw_only=True)
class LoopContext(Instruments):
    writer: Caller  # the generator's model
    agency: Agency
    halt: Halt
    listener: Listener
    with_costs: Callable[[Run], Run]  # adds what has been spent so far, and what that bought

    def announce(self, run: Run, phase: Phase) -> None:
        self.listener(PhaseBegan(self.with_costs(run), phase))
        self.halt.check()

    def judgement(self, run: Run, candidate: Candidate) -> Judgement:
        self.announce(run, "judging again" if run.find(candidate.id) else "judging")
        audience = Audience("judge", self.measures(run), room_for(self.reader))
        return judge(self.reader, Entry(run, self.boundary, candidate, audience))

    def measures(self, run: Run) -> list[Measure[Any]]:
        return measures_of(run, self)

    def following(self, run: Run) -> "LoopContext":
        """For the run's present target, which a failing seed may have changed."""
        if tuple(self.boundary.paths) == run.brief.target.paths:
            return self
        boundary = open_boundary(run.brief.target, run.options, self.boundary.tree)
        for runner in self.runners.values():
            runner.retarget(boundary)
        return replace(self, boundary=boundary)
