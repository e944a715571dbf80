"""Lays a candidate over a copy of the repository, and runs the config's commands there."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bot.concurrency import Halt
from bot.config.schema import Options
from bot.errors import SimmerError
from bot.git.files import Files, changes
from bot.markup import one_line
from bot.sandbox.confinement import Finished, Sandbox
from bot.sandbox.working_copy import WorkingCopy
from bot.target.boundary import Boundary


class SetupFailure(SimmerError):
    """A command is broken in a way that no candidate can mend."""


class Checkout(Protocol):
    """One candidate, written out. What a command builds is there for the next."""

    def run(self, command: str) -> Finished: ...


class Runner(Protocol):
    def check_out(
        self, candidate: Files, iteration: int, with_holdout: bool = False
    ) -> AbstractContextManager[Checkout]: ...


class SandboxedRunner:
    """One candidate at a time, so that a timing metric measures it and not its rivals."""

    def __init__(
        self, sandbox: Sandbox, directory: Path, boundary: Boundary, options: Options, halt: Halt
    ) -> None:
        self._sandbox = sandbox
        self._directory = directory
        self._boundary = boundary
        self._options = options
        self._halt = halt
        self._copy: WorkingCopy | None = None
        self._lock = threading.Lock()

    @contextmanager
    def check_out(
        self, candidate: Files, iteration: int, with_holdout: bool = False
    ) -> Iterator[Checkout]:
        with self._lock:
            if self._copy is None:
                self._copy = self._prepare()
            self._copy.restore()
            self._copy.write(changes(self._boundary.original, candidate))
            if with_holdout:
                self._copy.put_back(self._directory / "holdout")
            yield _Checkout(self, self._copy, iteration, self._options.network is True)

    def _prepare(self) -> WorkingCopy:
        boundary, options = self._boundary, self._options
        copy = WorkingCopy(self._directory)
        boundary.tree.export(copy.repository)
        if options.holdout_paths:
            copy.set_aside(boundary.protection.is_holdout, self._directory / "holdout")
        if options.setup:
            finished = self.execute(copy, options.setup, 0, bool(options.network))
            if finished.status:
                hint = "" if options.network else " If it downloads, it needs `network: setup`."
                raise SetupFailure(f"`setup` {how_it_failed(finished)}{hint}")
        copy.keep()
        return copy

    def execute(self, copy: WorkingCopy, command: str, iteration: int, network: bool) -> Finished:
        cwd = copy.repository / (self._options.workspace or ".")
        first, *others = self._boundary.directories or self._boundary.paths
        return self._sandbox.run(
            command,
            area=copy.area,
            cwd=cwd,
            env={
                "HOME": str(copy.home),
                "TMPDIR": str(copy.temporary),
                "SIMMER_CANDIDATE": str(cwd if others else copy.repository / first),
                "SIMMER_ITERATION": str(iteration),
            },
            network=network,
            timeout=self._options.timeout,
            halt=self._halt,
        )


@dataclass(frozen=True)
class _Checkout:
    runner: SandboxedRunner
    copy: WorkingCopy
    iteration: int
    network: bool

    def run(self, command: str) -> Finished:
        return self.runner.execute(self.copy, command, self.iteration, self.network)


def how_it_failed(finished: Finished) -> str:
    tail = one_line(finished.output[-400:]).replace("`", "'")
    return f"exited with status {finished.status}" + (f", ending: `{tail}`." if tail else ".")
