"""Lays a candidate over a copy of the repository, and runs the config's scripts there."""

import os
import posixpath
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from bot.concurrency import Halt
from bot.config.schema import Options
from bot.errors import SimmerError
from bot.git.files import EntryType, Files
from bot.git.local_tree import VIRTUALENVS
from bot.languages.catalog import OFFLINE
from bot.sandbox import dependencies, report_file
from bot.sandbox.attachments import NOTHING_ATTACHED, Attachments
from bot.sandbox.confinement import Sandbox
from bot.sandbox.finished import Finished
from bot.sandbox.history import History
from bot.sandbox.python_installs import import_roots
from bot.sandbox.working_copy import WorkingCopy, duplicate, remove
from bot.settings import Settings
from bot.target.boundary import Boundary

_OUTPUT_CHARACTERS = 6_000
_SITES_IN_THE_AREA = ("*/*/lib/python*/site-packages", "*/*/*/lib/python*/site-packages")


Gateway = Callable[[float, bytes], AbstractContextManager[Attachments]]
"""Attaches the gateway to a script that has so many seconds, and this input."""


class SetupFailure(SimmerError):
    """A script is broken in a way that no candidate can mend. `output` is its redacted end."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class Checkout(Protocol):
    """One candidate, written out. What a script builds is there for the next."""

    def run(
        self, command: str, report: str | None = None, attached: Attachments = NOTHING_ATTACHED
    ) -> Finished: ...

    def collect(self, path: str) -> tuple[bytes | None, str]:
        """Takes away a file that a script wrote: its content, or else why it was refused."""


class Runner(Protocol):
    def check_out(
        self, candidate: Files, iteration: int, with_holdout: bool = False
    ) -> AbstractContextManager[Checkout]: ...

    def retarget(self, boundary: Boundary) -> None:
        """From now on, candidates are of this target. `setup` does not run again."""


def sandbox_for(
    settings: Settings,
    environ: Mapping[str, str],
    options: Options,
    installed: Path | None,
    *private: Path,
) -> Sandbox:
    """`installed` is the user's own checkout."""
    checkout = installed.resolve() if installed else None
    if checkout and not options.setup:
        places = (checkout / (options.workspace or "."), checkout)
        activated = [str(venv / "bin") for venv in dependencies.virtualenvs_in(places)]
        search_path = os.pathsep.join([*activated, environ.get("PATH", os.defpath)])
        environ = {**environ, "PATH": search_path}
    hidden = [path.resolve() for path in private]
    return Sandbox(settings, environ, options.passed_env, hidden, checkout)


class SandboxedRunner:
    """One candidate at a time, so that a timing metric measures it and not its rivals."""

    def __init__(
        self,
        sandbox: Sandbox,
        directory: Path,
        boundary: Boundary,
        options: Options,
        halt: Halt,
        gateway: Gateway | None = None,
    ) -> None:
        """Nothing is copied or run until the first use."""
        self.redact = sandbox.redact
        self._sandbox = sandbox
        self._copy = WorkingCopy(directory)
        self._history = History(self._copy.repository)
        self._boundary = boundary
        self._options = options
        self._halt = halt
        self._gateway = gateway
        self._is_prepared = False
        self._former_target: Files = {}  # those of its files that the present target lacks
        self._lock = threading.Lock()
        self._variables: dict[str, str] = {}
        self._readable: list[Path] = []
        self._import_roots: list[Path] = []

    @contextmanager
    def check_out(
        self, candidate: Files, iteration: int, with_holdout: bool = False
    ) -> Iterator[Checkout]:
        with self._lock:
            try:
                if not self._is_prepared:
                    self._prepare()
                self._copy.restore()
                self._commit(candidate)
                if with_holdout:
                    self._copy.put_back()
            except OSError as error:
                cause = error.strerror or error
                raise SetupFailure(f"The repository could not be copied: {cause}.") from error
            yield _Checkout(self, self._copy, iteration, self._options.workspace or ".")

    @contextmanager
    def check_out_for_cases(
        self, candidate: Files, are_held_back: bool, needed: Collection[str] = ()
    ) -> Iterator[tuple[Checkout, Path]]:
        """With the copy's root. The `needed` files are there even if they are hidden."""
        with self.check_out(candidate, 0) as checkout:
            self._copy.put_back(lambda name: name in needed and name not in candidate)
            try:
                yield checkout, self._copy.repository
            finally:
                if are_held_back:
                    self._copy.destroy()

    def retarget(self, boundary: Boundary) -> None:
        with self._lock:
            if self._is_prepared:
                before = {**self._former_target, **self._boundary.original}
                self._former_target = {
                    p: text for p, text in before.items() if p not in boundary.original
                }
            self._boundary = boundary

    def execute(self, command: str, iteration: int | None, attached: Attachments) -> Finished:
        """`iteration` is None for `setup`."""
        copy, options, boundary = self._copy, self._options, self._boundary
        network = bool(options.network) if iteration is None else options.network is True
        cwd = copy.repository / (options.workspace or ".")
        first, *others = boundary.directories or boundary.paths
        env = {"HOME": str(copy.home), "TMPDIR": str(copy.temporary), **self._variables}
        env |= OFFLINE if self._sandbox.is_confined and not network else {}
        env |= options.plain_env
        env["SIMMER_CANDIDATE"] = str(cwd if others else copy.repository / first)
        env["SIMMER_ITERATION"] = str(iteration or 0)
        if self._import_roots:
            entries = [env.get("PYTHONPATH"), *map(str, self._import_roots)]
            env["PYTHONPATH"] = os.pathsep.join(filter(None, entries))
        attaching: AbstractContextManager[Attachments] = nullcontext(attached)
        if self._gateway and iteration is not None and isinstance(attached.stdin, bytes):
            attaching = self._gateway(options.timeout, attached.stdin)
        with attaching as attached:
            finished = self._sandbox.run(
                command,
                area=copy.area,
                cwd=cwd,
                env=env,
                network=network,
                timeout=options.timeout,
                halt=self._halt,
                readable=self._readable,
                attached=attached,
            )
        if finished.status and not finished.hint:
            return replace(finished, hint=self._about_submodules(finished))
        return finished

    def _prepare(self) -> None:
        copy, boundary, options = self._copy, self._boundary, self._options
        copy.make_empty()
        boundary.tree.export(copy.repository)
        copy.take_out([*boundary.original, *filter(None, [options.cases_file])])
        protection = boundary.protection
        # An earlier run's records hold answers too.
        copy.set_aside(protection.hides if options.application else protection.is_holdout)
        ignored = [*VIRTUALENVS, *dependencies.PACKAGE_DIRECTORIES]
        self._history.begin(boundary.tree.version_tag(), ignored)
        copy.write(boundary.original)
        self._lend()
        if options.setup:
            self._set_up(options.setup)
        copy.take_out(boundary.original)
        copy.keep()
        self._is_prepared = True

    def _lend(self) -> None:
        copy, sandbox, options = self._copy, self._sandbox, self._options
        dependencies.lend_user_packages(sandbox.access, copy.home)
        if (checkout := sandbox.checkout) is None:
            return
        if not options.setup:
            dependencies.lend_installed(checkout, copy.repository, sandbox.secrets)
            copy.set_aside(self._boundary.protection.is_holdout)
            copy.take_out(filter(None, [options.cases_file]))
            self._variables["UV_NO_SYNC"] = "1"  # `uv run` cannot write to a lent virtualenv
        if sandbox.is_confined and not options.network:
            self._readable, variables = dependencies.lend_downloads(sandbox.access, copy.home)
            self._variables |= variables
        self._import_roots = import_roots(sandbox.access.site_packages, checkout, copy.repository)
        self._variables["PATH"] = os.pathsep.join(
            _in_the_copy(entry, checkout, copy.repository) for entry in sandbox.access.search_path
        )

    def _set_up(self, script: str) -> None:
        copy, history = self._copy, self._history
        untouched = copy.area.with_name("git")
        remove(untouched)
        duplicate(history.directory, untouched)
        self._commit(self._boundary.original)
        finished = self.execute(script, None, NOTHING_ATTACHED)
        if finished.status:
            raise SetupFailure(f"`setup` {finished.failure}", finished.output[-_OUTPUT_CHARACTERS:])
        remove(copy.inside(".git"))
        untouched.rename(history.directory)
        sites = [site for pattern in _SITES_IN_THE_AREA for site in copy.area.glob(pattern)]
        self._import_roots += import_roots(sites, copy.repository, copy.repository)

    def _commit(self, candidate: Files) -> None:
        files = {**self._former_target, **candidate}
        self._copy.take_out(self._boundary.original)
        self._copy.write(files)
        self._history.commit(list(files))

    def _about_submodules(self, finished: Finished) -> str:
        for path, kind in self._boundary.tree.kinds.items():
            is_named = kind is EntryType.SUBMODULE and path in finished.raw_output
            if is_named and not next((self._copy.repository / path).glob("*"), None):
                return (
                    f"The submodule `{path}` is empty. Simmer takes only those that are checked "
                    "out, or that it can read on the repository's own GitHub host."
                )
        return ""


@dataclass(frozen=True)
class _Checkout:
    runner: SandboxedRunner
    copy: WorkingCopy
    iteration: int
    workspace: str

    def run(
        self, command: str, report: str | None = None, attached: Attachments = NOTHING_ATTACHED
    ) -> Finished:
        """`report` is a file that the script writes, by its path from the script's directory."""
        if report is None:
            return self.runner.execute(command, self.iteration, attached)
        name = posixpath.normpath(posixpath.join(self.workspace, report))
        problem = report_file.delete(self.copy, name)
        finished = self.runner.execute(command, self.iteration, attached)
        content, problem = (None, problem) if problem else report_file.read(self.copy, name)
        return replace(finished, report=content, report_problem=problem)

    def collect(self, path: str) -> tuple[bytes | None, str]:
        name = posixpath.normpath(posixpath.join(self.workspace, path))
        contents, problem = report_file.read(self.copy, name)
        problem = report_file.delete(self.copy, name) or problem
        return contents[0] if contents and not problem else None, problem


def _in_the_copy(entry: str, checkout: Path, copy: Path) -> str:
    """An entry of `PATH` that lies in the user's checkout, such as `node_modules/.bin`."""
    if Path(entry).is_absolute() and (path := Path(entry).resolve()).is_relative_to(checkout):
        moved = copy / path.relative_to(checkout)
        if moved.is_dir() and moved.resolve() == moved:
            return str(moved)
    return entry
