"""Puts a run's parts together, in the same way for the App, the Action and the terminal."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from uuid import uuid4

from bot.concurrency import Halt
from bot.config.schema import Options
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
from bot.roles.agency import Agency
from bot.run.brief import Brief
from bot.run.state import Run
from bot.sandbox.runner import Runner, SandboxedRunner, open_runner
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

    halt: Halt
    listener: Listener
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
    options, settings, halt = run.options, host.settings, control.halt
    meter = Meter(run.usage, run.spent_before, options.budget_usd, control.account)
    sandboxed = {} if runner else open_scripts(run.brief, boundary, host, halt, directory, meter)
    host = replace(host, transport=cache(host.transport))
    writer, reader = _callers(options, host, halt, meter)
    cases = _open_cases(run, boundary, host, control, directory, meter, trusted, runner)
    unheard = replace(control, listener=lambda event: None)  # they are not the run's own cases
    began = time.monotonic() - run.seconds

    def with_costs(run: Run) -> Run:
        run = cases.with_results(run).noting(*meter.notices)
        return replace(run, usage=meter.usage, seconds=time.monotonic() - began)

    return LoopContext(
        boundary=boundary,
        runners=dict.fromkeys(("", *run.brief.other_profiles), runner) if runner else sandboxed,
        cases=cases,
        open_cases=partial(open_cases, host, unheard, directory, meter, trusted),
        writer=replace(writer, overhear=cases.overhear),
        reader=replace(reader, overhear=cases.overhear),
        agency=Agency(settings.agency_command, host.environ),
        halt=halt,
        listener=control.listener,
        with_costs=with_costs,
    )


@contextmanager
def open_cases(
    host: Host,
    control: RunControl,
    directory: Path,
    meter: Meter,
    trusted: Tree | None,
    version: Version,
) -> Iterator[CaseRuns]:
    """Apart from any run's. Its scripts get a place of their own in `directory`."""
    own = directory / f"cases-{uuid4().hex[:8]}"
    cases = _open_cases(version.run, version.boundary, host, control, own, meter, trusted)
    try:
        cases.check_model()
        yield cases
    finally:
        cases.close()
        remove(own)


def _callers(options: Options, host: Host, halt: Halt, meter: Meter) -> tuple[Caller, Caller]:
    """The generator's, and that of the other roles."""
    seconds = host.settings.retry_seconds
    writer = Caller(host.transport(), meter, halt, options.model, options.effort, seconds)
    return writer, replace(writer, model=options.judge_model or options.model)


def _open_cases(
    run: Run,
    boundary: Boundary,
    host: Host,
    control: RunControl,
    directory: Path,
    meter: Meter,
    trusted: Tree | None,
    runner: Runner | None = None,
) -> CaseRuns:
    options, halt, score = run.options, control.halt, None
    writer, reader = _callers(options, host, halt, meter)
    if options.score:
        own = runner or _open_runner(options, boundary, host, halt, directory / "score", meter)
        score = ScoreScript(options, own, boundary)
    return CaseRuns(
        run,
        trusted or boundary.tree,
        replace(writer, model=options.case_models[0], effort=None),
        reader,
        lambda run, count: control.listener(CasesRan(run, count)),
        score,
        _open_application(options, boundary, host, halt, directory / "application", meter),
    )


def open_scripts(
    brief: Brief, boundary: Boundary, host: Host, halt: Halt, directory: Path, meter: Meter
) -> dict[str, SandboxedRunner]:
    """One for each profile that has scripts, since each has its own `setup`."""
    profiles = {"": brief.options, **brief.other_profiles}
    return {
        profile: _open_runner(options, boundary, host, halt, directory / str(place), meter)
        for place, (profile, options) in enumerate(profiles.items())
        if options.scripts
    }


def _open_application(
    options: Options, boundary: Boundary, host: Host, halt: Halt, directory: Path, meter: Meter
) -> ApplicationUnderTest | None:
    if not options.application:
        return None
    closed = options.overlaid(Options(network="setup" if options.network else False, gateway=False))
    runner = _open_runner(closed, boundary, host, halt, directory, meter)
    return ApplicationUnderTest(options, runner, _upstream(host, halt, meter))


def _open_runner(
    options: Options, boundary: Boundary, host: Host, halt: Halt, directory: Path, meter: Meter
) -> SandboxedRunner:
    runner = open_runner(
        host.settings,
        host.environ,
        options,
        boundary,
        directory,
        halt,
        installed=host.installed,
        private=[host.scratch.resolve()],
        gateway=partial(for_a_script, _upstream(host, halt, meter)) if options.gateway else None,
    )
    if runner.warning:
        meter.notify(runner.warning)
    return runner


def _upstream(host: Host, halt: Halt, meter: Meter) -> Upstream:
    return Upstream(host.transport(), meter, halt, host.settings.retry_seconds)
