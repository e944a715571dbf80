"""Puts a run's parts together, in the same way for the App, the Action and the terminal."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bot.concurrency import Halt
from bot.evaluate.checks import Checks
from bot.loop.context import LoopContext
from bot.loop.events import Listener
from bot.model.caller import Caller
from bot.model.meter import Account, Meter
from bot.model.transport import Transport
from bot.roles.agency import Agency
from bot.run.state import Run
from bot.sandbox.confinement import Sandbox
from bot.sandbox.runner import Runner, SandboxedRunner
from bot.settings import SandboxMode, Settings
from bot.target.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class Host:
    """What the App, the Action and the terminal each provide for all of their runs."""

    settings: Settings
    environ: Mapping[str, str]
    transport: Callable[[], Transport]
    scratch: Path  # holds a directory for each run, and no script may read another's
    sandbox_mode: SandboxMode
    may_run_fork_code: bool = False


@dataclass(frozen=True)
class RunControl:
    """How a host stops one run, follows it and pays for it."""

    halt: Halt
    listener: Listener
    account: Account | None = None


def wire(
    run: Run,
    boundary: Boundary,
    host: Host,
    control: RunControl,
    directory: Path,
    runner: Runner | None = None,
) -> LoopContext:
    """Scripts run in `directory`, unless a simulation gives its own `runner`."""
    options, settings, halt = run.options, host.settings, control.halt
    warning = None
    if options.commands and runner is None:
        private = [host.scratch.resolve()]
        sandbox = Sandbox(settings, host.environ, host.sandbox_mode, options.passed_env, private)
        runner = SandboxedRunner(sandbox, directory, boundary, options, halt)
        warning = sandbox.warning
    meter = Meter(run.usage, run.spent_before, options.budget_usd, control.account)
    transport, began = host.transport(), time.monotonic() - run.seconds

    def caller(model: str) -> Caller:
        return Caller(transport, meter, halt, model, options.effort, settings.retry_seconds)

    def with_costs(run: Run) -> Run:
        return replace(run, usage=meter.usage, seconds=time.monotonic() - began).noting(warning)

    return LoopContext(
        boundary=boundary,
        checks=Checks(options, runner),
        writer=caller(options.model),
        reader=caller(options.judge_model or options.model),
        agency=Agency(settings.agency_command, host.environ),
        halt=halt,
        listener=control.listener,
        with_costs=with_costs,
    )
