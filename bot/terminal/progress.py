"""Runs the loop in a terminal: shows how far it is, and lets Ctrl-C end it with the best so far."""

import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp

from rich.console import Console
from rich.live import Live

from bot.concurrency import Halt
from bot.loop.context import LoopContext
from bot.loop.events import CasesRan, Event, IterationEnded
from bot.loop.wiring import Host, RunControl, wire
from bot.model.meter import Account
from bot.model.providers import connect
from bot.model.transport import Transport
from bot.report import wording
from bot.run.state import Run
from bot.sandbox.working_copy import remove
from bot.terminal import display
from bot.terminal.new_run import LocalRun, Project

_SECONDS_BETWEEN_COUNTS = 30  # in a log, where a line cannot be written over


@contextmanager
def in_progress(
    local: LocalRun,
    project: Project,
    environ: Mapping[str, str],
    record: Callable[[Run], None] = lambda run: None,
    account: Account | None = None,
    transport: Transport | None = None,
) -> Iterator[LoopContext]:
    """`record` gets the run after each iteration. By default the settings give the transport."""
    with hosted(project, environ, record, account, transport) as (host, control):
        context = wire(local.run, local.boundary, host, control, host.scratch / "run")
        for notice in context.with_costs(local.run).notices:  # before any script runs
            Console(stderr=True, highlight=False).print(
                display.text(f"Warning: {notice}", "yellow")
            )
        yield context


@contextmanager
def hosted(
    project: Project,
    environ: Mapping[str, str],
    record: Callable[[Run], None] = lambda run: None,
    account: Account | None = None,
    transport: Transport | None = None,
) -> Iterator[tuple[Host, RunControl]]:
    console, halt = Console(stderr=True, highlight=False), Halt()
    with ExitStack() as stack:
        scratch = Path(mkdtemp(prefix="simmer-"))
        for number in (signal.SIGINT, signal.SIGTERM):
            usual = signal.signal(number, lambda *_: halt.set("It was interrupted."))
            stack.callback(signal.signal, number, usual)
        stack.callback(remove, scratch)
        live = stack.enter_context(Live(console=console, transient=True))
        stack.callback(live.update, "")  # a last frame taller than the terminal could not be erased

        logged_at = time.monotonic()

        def listen(event: Event) -> None:
            nonlocal logged_at
            if isinstance(event, IterationEnded):
                record(event.run)
                return
            activity = wording.activity(event.run, event.phase)
            if isinstance(event, CasesRan):
                activity += f": {event.count:,} so far"
            if console.is_terminal:
                live.update(display.progress(event.run, activity), refresh=True)
            elif (
                not isinstance(event, CasesRan)
                or time.monotonic() - logged_at >= _SECONDS_BETWEEN_COUNTS
            ):
                logged_at = time.monotonic()
                console.print(display.text(activity))

        host = local_host(project, environ, scratch, transport)
        yield host, RunControl(halt, listen, account)


def local_host(
    project: Project, environ: Mapping[str, str], scratch: Path, transport: Transport | None = None
) -> Host:
    return Host(
        settings=project.settings,
        environ=environ,
        transport=lambda: transport or connect(project.settings, in_terminal=True),
        scratch=scratch,
        installed=project.root,
    )
