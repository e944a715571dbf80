"""`simmer run`: the loop on local files as they are now."""

import os
import shlex
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from rich.console import Console
from rich.live import Live

from bot.concurrency import Halt
from bot.config.ceilings import within_ceilings
from bot.config.layers import options_for
from bot.config.loader import parse_keys
from bot.config.schema import Config, find_name
from bot.errors import Refusal, did_you_mean
from bot.evaluate.detect_evaluator import suggestion
from bot.git.local_tree import LocalTree, git_root
from bot.git.patch import patch
from bot.loop.engine import play
from bot.loop.events import Event, IterationEnded
from bot.loop.stop_rules import fell_short, lands_by_itself
from bot.loop.wiring import Host, RunControl, wire
from bot.model.providers import connect
from bot.report import wording
from bot.report.records import record_path
from bot.run.brief import Brief
from bot.run.state import Run
from bot.run.stored_format import run_json
from bot.sandbox.paths import secret_paths
from bot.sandbox.working_copy import remove
from bot.settings import Settings
from bot.target.boundary import Boundary, open_boundary
from bot.target.selection import Wanted, choose_profile, choose_target, matching
from bot.terminal import display
from bot.terminal.check import find_config, read_config
from bot.terminal.local_store import PATCH, LocalStore


@dataclass(frozen=True)
class Order:
    paths: Sequence[str]
    config: Path | None
    keys: Mapping[str, object]
    guidance: str
    apply: bool
    as_json: bool


def run_locally(order: Order, settings: Settings, environ: Mapping[str, str]) -> int:
    root = _root_of(Path(order.paths[0]))
    run, boundary = _open(order, root, settings)
    store = LocalStore(root, run)
    scratch = Path(mkdtemp(prefix="simmer-"))
    try:
        host = Host(
            settings=settings,
            environ=environ,
            transport=lambda: connect(settings, in_terminal=True),
            scratch=scratch,
            sandbox_mode="warn",
        )
        run = _play(run, boundary, store, host)
    finally:
        remove(scratch)
    difference = fate = ""
    if run.iterations:
        difference = patch(run.original, run.head.files)
        store.record(run, difference)
        fate = _settle(run, store, order.apply)
    if order.as_json:
        print(run_json(run), end="")
    Console(stderr=order.as_json, highlight=False).print(display.result(run, difference, fate))
    return int(fell_short(run))


def _root_of(path: Path) -> Path:
    """The path's repository; or else this directory; or, for a path outside it, the path's own."""
    cwd = Path.cwd()
    if not path.exists():
        return git_root(cwd) or cwd
    directory = (path if path.is_dir() else path.parent).resolve()
    return git_root(directory) or (cwd if directory.is_relative_to(cwd) else directory)


def _open(order: Order, root: Path, settings: Settings) -> tuple[Run, Boundary]:
    file = order.config or find_config(root)
    config = read_config(file) if file else Config()
    if name := len(order.paths) == 1 and find_name(order.paths[0], config.profiles):
        wanted = Wanted(profile=name)
    else:
        wanted = Wanted(tuple(dict.fromkeys(_relative(Path(p), root) for p in order.paths)))
    overrides = parse_keys(order.keys)
    profile = choose_profile(config, wanted, LocalTree(root, wanted.paths))
    options = options_for(config, profile, overrides)
    options, notices = within_ceilings(options, overrides, settings)
    named = wanted.paths or matching(options, LocalTree(root, ["."]).kinds)
    tree = LocalTree(root, named, secret_paths(settings))
    brief = Brief(
        target=choose_target(tree, options, wanted),
        options=options,
        criteria_from="config" if options.criteria else "inferred",
        guidance=order.guidance,
    )
    boundary = open_boundary(brief.target, options, tree)
    run = Run(brief=brief, original=boundary.original, planned=options.iterations)
    return run.noting(*notices, suggestion(options, brief.target, brief.guidance, tree)), boundary


def _relative(path: Path, root: Path) -> str:
    if not os.path.lexists(path):
        hint = did_you_mean(str(path), map(str, path.parent.glob("*")))
        raise Refusal(f"There is no file, directory or profile `{path}`.{hint}")
    # The last part is not resolved, so that a symbolic link is refused as one.
    full = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    if not full.is_relative_to(root):
        raise Refusal(f"`{path}` is outside `{root}`. Refine one project at a time.")
    return full.relative_to(root).as_posix()


def _play(run: Run, boundary: Boundary, store: LocalStore, host: Host) -> Run:
    console, halt = Console(stderr=True, highlight=False), Halt()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: halt.set("It was interrupted."))
    with Live(console=console, transient=True) as live:

        def listen(event: Event) -> None:
            if isinstance(event, IterationEnded):
                store.record(event.run)
            elif console.is_terminal:
                live.update(display.progress(event.run, wording.activity(event.run, event.phase)))
            else:
                console.print(display.text(wording.activity(event.run, event.phase)))

        context = wire(run, boundary, host, RunControl(halt, listen), host.scratch / "run")
        for notice in context.with_costs(run).notices:  # before any script runs
            console.print(display.text(f"Warning: {notice}", "yellow"))
        run = play(run, context)
        live.update("")  # a last frame taller than the terminal could not be erased
    return run


def _settle(run: Run, store: LocalStore, apply: bool) -> str:
    """Apply the result if that was asked for and earned, and say what became of the files."""
    kept = f"The records are in {os.path.relpath(store.directory)}/"
    if not run.has_gain:
        return f"Your files are unchanged. {kept}"
    # From a subdirectory, git would skip the files outside it without a word.
    git = ["git"] if store.root == Path.cwd() else ["git", "-C", os.path.relpath(store.root)]
    by_hand = f"To take the change: {shlex.join([*git, 'apply', record_path(run, PATCH)])}"
    goal = lands_by_itself(run)
    if not apply:
        return f"Your files are unchanged. {kept}\n{by_hand}"
    if goal is None:
        return f"Not applied: {wording.why_it_waits(run)}. {kept}\n{by_hand}"
    if moved := store.apply(run.original, goal.files):
        return f"Not applied: `{moved}` changed during the run. {kept}\n{by_hand}"
    return f"Applied to your files. {kept}"
