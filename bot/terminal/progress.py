"""Runs the loop in a terminal: shows how far it is, and lets Ctrl-C end it with the best so far."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp

from rich.console import Console
from rich.live import Live

from bot.concurrency import Halt
from bot.interrupts import on_interrupt
from bot.loop.context import LoopContext
from bot.loop.events import CasesRan, Event, IterationEnded
from bot.loop.wiring import Host, RunControl, wire
from bot.report import wording
from bot.sandbox.working_copy import remove
from bot.terminal import display
from bot.terminal.local_store import LocalStore
from bot.terminal.new_run import LocalRun, Project

_SECONDS_BETWEEN_COUNTS = 30  # in a log, where a line cannot be written over


@contextmanager
def in_progress(
    local: LocalRun, project: Project, store: LocalStore | None = None
) -> Iterator[LoopContext]:
    """`store` gets the run after each iteration, and what is spent."""
    with hosted(project, store) as (host, control):
        context = wire(local.run, local.boundary, host, control, host.scratch / "run")
        for notice in context.with_costs(local.run).notices:  # before any script runs
            Console(stderr=True, highlight=False).print(
                display.text(f"Warning: {notice}", "yellow")
            )
        yield context


@contextmanager
def hosted(project: Project, store: LocalStore | None = None) -> Iterator[tuple[Host, RunControl]]:
    console, halt = Console(stderr=True, highlight=False), Halt()
    with ExitStack() as stack:
        scratch = Path(mkdtemp(prefix="simmer-"))
        stack.enter_context(on_interrupt(lambda: halt.set("It was interrupted.")))
        stack.callback(remove, scratch)
        live = stack.enter_context(Live(console=console, transient=True))
        stack.callback(live.update, "")  # a last frame taller than the terminal could not be erased

        logged_at = time.monotonic()

        def listen(event: Event) -> None:
            nonlocal logged_at
            if isinstance(event, IterationEnded):
                if store:
                    store.record(event.run)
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

        yield project.host(scratch), RunControl(halt, listen, store.spending if store else None)
