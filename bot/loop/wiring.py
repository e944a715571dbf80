"""Puts a run's parts together, in the same way for the App, the Action and the terminal."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Self
from uuid import uuid4

from bot.concurrency import Halt
from bot.config.schema import Options
from bot.evaluate.application.promptfoo import PromptfooUnderTest
from bot.evaluate.application.under_test import ApplicationUnderTest
from bot.evaluate.cases.score_script import ScoreScript
from bot.gateway.outlet import for_a_script
from bot.gateway.upstream import Upstream
from bot.git.files import Tree
from bot.loop.context import LoopContext
from bot.loop.events import CasesRan, Listener
from bot.measures.case_pair import Version
from bot.measures.case_runs import CaseRuns
from bot.model.caller import Caller
from bot.model.meter import Account, Meter
from bot.model.transport import Transport
from bot.model.usage import Usage
from bot.roles.agency import Agency
from bot.run.brief import Brief
from bot.run.state import Run
from bot.sandbox.runner import Runner, SandboxedRunner, sandbox_for
from bot.sandbox.working_copy import remove
from bot.settings import Settings
from bot.target.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class Host:
    """What the App, the Action and the terminal each provide for all of their runs."""

    settings: Settings
    environ: Mapping[str, str]
    transport: Callable[[], Transport]
    scratch: Path  # holds a directory for each run, and no script may read another's
    may_run_fork_code: bool = False
    installed: Path | None = None  # the user's checkout, whose dependencies scripts may use


@dataclass(frozen=True)
class RunControl:
    """How a host stops one run, follows it and pays for it."""

    halt: Halt = field(default_factory=Halt)
    listener: Listener = lambda event: None
    account: Account | None = None
    # Raises Stopped for a stop that the host has received, even if `halt` has not heard of it yet.
    confirm_not_stopped: Callable[[], None] = lambda: None


def wire(
    run: Run,
    boundary: Boundary,
    host: Host,
    control: RunControl,
    directory: Path,
    runner: Runner | None = None,
    *,
    trusted: Tree | None = None,
) -> LoopContext:
    """Scripts run in `directory`, unless a simulation gives its own `runner`.

    The cases come from `trusted`, where the run's own tree is a stranger's.
    """
    meter = Meter(run.usage, run.spent_before, run.options.budget_usd, control.account)
    parts = Parts(replace(host, transport=cache(host.transport)), control, meter, trusted, runner)
    runners = parts.scripts(run.brief, boundary, directory)
    writer, reader = parts.callers(run.options)
    cases = parts.cases(run, boundary, directory)
    unheard = replace(parts, control=RunControl(control.halt))  # they are not the run's own cases
    began = time.monotonic() - run.seconds

    def with_costs(run: Run) -> Run:
        run = cases.with_results(run).noting(*meter.notices)
        return replace(run, usage=meter.usage, seconds=time.monotonic() - began)

    return LoopContext(
        boundary=boundary,
        runners=runners,
        cases=cases,
        open_cases=partial(unheard.cases_apart, directory),
        writer=replace(writer, overhear=cases.overhear),
        reader=replace(reader, overhear=cases.overhear),
        agency=Agency(host.settings.agency_command, host.environ),
        halt=control.halt,
        listener=control.listener,
        with_costs=with_costs,
    )


@dataclass(frozen=True)
class Parts:
    """Makes the callers, runners and cases of one command, which share its budget and its stop."""

    host: Host
    control: RunControl
    meter: Meter
    trusted: Tree | None = None
    simulated: Runner | None = None

    @classmethod
    def within(cls, budget_usd: float, host: Host, control: RunControl) -> Self:
        return cls(host, control, Meter(Usage(), 0, budget_usd, control.account))

    def callers(self, options: Options) -> tuple[Caller, Caller]:
        """The generator's, and that of the other roles."""
        transport, halt = self.host.transport(), self.control.halt
        seconds = self.host.settings.retry_seconds
        writer = Caller(transport, self.meter, halt, options.model, options.effort, seconds)
        return writer, replace(writer, model=options.judge_model or options.model)

    def scripts(self, brief: Brief, boundary: Boundary, directory: Path) -> dict[str, Runner]:
        """One for each profile that has scripts, since each has its own `setup`."""
        profiles = {"": brief.options, **brief.other_profiles}
        return {
            profile: self.simulated or self._runner(options, boundary, directory / str(place))
            for place, (profile, options) in enumerate(profiles.items())
            if options.scripts or self.simulated
        }

    def cases(self, run: Run, boundary: Boundary, directory: Path) -> CaseRuns:
        options, score = run.options, None
        writer, reader = self.callers(options)
        if options.score:
            own = self.simulated or self._runner(options, boundary, directory / "score")
            score = ScoreScript(options, own, boundary)
        return CaseRuns(
            run,
            self.trusted or boundary.tree,
            replace(writer, model=options.case_models[0], effort=None),
            reader,
            lambda run, count: self.control.listener(CasesRan(run, count)),
            score,
            self._application(options, boundary, directory / "application"),
        )

    @contextmanager
    def cases_apart(self, directory: Path, version: Version) -> Iterator[CaseRuns]:
        """From any run's. Its scripts get a place of their own in `directory`."""
        own = directory / f"cases-{uuid4().hex[:8]}"
        cases = self.cases(version.run, version.boundary, own)
        try:
            cases.check_model()
            yield cases
        finally:
            cases.close()
            remove(own)

    def _application(
        self, options: Options, boundary: Boundary, directory: Path
    ) -> ApplicationUnderTest | None:
        if not options.application:
            return None
        closed = Options(network="setup" if options.network else False, gateway=False)
        runner = self._runner(options.overlaid(closed), boundary, directory)
        kind = PromptfooUnderTest if options.promptfoo else ApplicationUnderTest
        return kind(options, runner, self._upstream(), boundary.tree)

    def _runner(self, options: Options, boundary: Boundary, directory: Path) -> SandboxedRunner:
        host = self.host
        sandbox = sandbox_for(host.settings, host.environ, options, host.installed, host.scratch)
        if sandbox.warning:
            self.meter.notify(sandbox.warning)
        gateway = partial(for_a_script, self._upstream()) if options.gateway else None
        return SandboxedRunner(sandbox, directory, boundary, options, self.control.halt, gateway)

    def _upstream(self) -> Upstream:
        host = self.host
        return Upstream(
            host.transport(), self.meter, self.control.halt, host.settings.retry_seconds
        )
