"""Writes a local run's records and, when asked, its result."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.config.schema import DRAFTED, Options
from bot.errors import Refusal, SimmerError
from bot.git.files import changes
from bot.git.local_tree import LocalTree
from bot.git.patch import patch
from bot.languages.catalog import is_code_that_runs
from bot.report import summary
from bot.report.records import (
    candidate_path,
    evidence_path,
    record_path,
    records,
    result_path,
    rivals_path,
)
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.stored.format import parse_run
from bot.target.protection import EARLIER
from bot.terminal.candidates_record import CANDIDATES, candidates_json
from bot.terminal.new_run import Selection
from bot.terminal.spending_log import SPENDING_LOG, SpendingLog

DRAFTED_CASES = "drafted-cases.yaml"
TESTS_PATCH = "tests.patch"
_PATCH = "changes.patch"
_OF_EVERY_RUN = ("run.json", "trajectory.md", _PATCH, TESTS_PATCH, CANDIDATES, SPENDING_LOG)
_IGNORING = b"""
# Simmer's records hold the text of a file that git passes over.
/candidate*
/changes.patch
/earlier/
/iteration-*
/result*
/run.json
/tests.patch
/trajectory.md
"""


class LocalStore:
    """For one stretch of iterations. The caller holds the lock on `output_dir`."""

    def __init__(self, root: Path, run: Run, selection: Selection) -> None:
        self.root = root
        self.directory = root / run.options.output_dir
        self.spending = SpendingLog(run)
        self.moved_to: Path | None = None  # the directory that got the last run's records
        self._selection = selection
        self._own: set[str] = set()
        # What the last command left stays until this one has records to put in its place.
        self._to_move: set[str] = set()
        self._stale: set[str] = set()
        last = self._last_run(run)
        goes_on = last and run.iterations and _digests(last) == _digests(run)
        if last:
            self._own = _names(last)
            self._to_move = self._edited() if goes_on else {*self._own}
            self._stale = self._own - _of_iterations(run, len(run.iterations) if goes_on else 0)
            # Drafted cases that this run is given have become the user's own.
            self._stale -= {run.options.cases_file, record_path(run, SPENDING_LOG)}
            self._to_move -= {run.options.cases_file}
        self._claim(_names(run) | self._own)
        earlier = self.directory / EARLIER
        if earlier.is_symlink() or earlier.is_file():
            raise _in_the_way(record_path(run, EARLIER))
        if goes_on:
            self.spending.keep_in(self.directory / SPENDING_LOG)

    def record(self, run: Run, on_disk: Candidate | None = None) -> None:
        """The user's files hold `on_disk`, and by default the baseline."""
        on_disk = on_disk or run.baseline
        candidates = candidates_json(run, self._selection, on_disk.id)
        files = {_inert(name): content for name, content in records(run).items()}
        files[record_path(run, CANDIDATES)] = candidates
        if run.drafted_cases:
            files[record_path(run, DRAFTED_CASES)] = run.drafted_cases.encode()
        if run.status != "running":
            for one in (run.head, *summary.alternatives(run)):
                if difference := patch(run.baseline.files, one.files):
                    files[patch_path(run, one)] = difference.encode()
        if written := run.confirmation and run.confirmation.test_files:
            files[record_path(run, TESTS_PATCH)] = patch({}, written).encode()
        self._claim(set(files))  # the failures may have led to another target, with other names
        self._move_last_records()
        self._ignore_if_private(run)
        name = record_path(run, "run.json")
        run_last = {name: files.pop(name)}
        self._write({**dict.fromkeys(self._stale - {name}), **files, **run_last})
        self._stale = set()
        if run.status == "running":
            self.spending.keep_in(self.directory / SPENDING_LOG)
        else:
            self.spending.close()

    def apply(self, run: Run, chosen: Candidate) -> str | None:
        """Write all of the change; or none, and return the path that changed meanwhile."""
        before = run.baseline.files
        edits = changes(before, chosen.files)
        for name in edits:
            path = self.root / name
            present = path.read_bytes() if path.is_file() else None
            expected = before[name].encode() if name in before else None
            if present != expected or path.resolve() != path:
                return name
        self._write(edits)
        if chosen.id == run.head_id:  # any other is a choice, which `--more` finds on disk
            self.record(run, chosen)
        return None

    def _claim(self, names: set[str]) -> None:
        for name in sorted(names):
            path = self.root / name
            if path.is_symlink() or (path.exists() and not (name in self._own and path.is_file())):
                raise _in_the_way(name)
        self._own |= names

    def _last_run(self, run: Run) -> Run | None:
        """Only what it accounts for is a record: a `result.csv` may be the user's own."""
        path = self.directory / "run.json"
        if not path.is_file():
            return None
        try:
            last = parse_run(path.read_bytes()).run
        except Refusal as error:
            raise Refusal(f"In `{run.options.output_dir}`, {error}") from error
        options = last.options.overlaid(Options(output_dir=run.options.output_dir))
        return replace(last.with_options(options), planned=len(last.iterations) - 1)

    def _edited(self) -> set[str]:
        """The records that a person has changed since they were written, with `run.json` last."""
        written = (self.directory / "run.json").stat().st_mtime_ns
        files = {name: file for name in self._own if (file := self.root / name).is_file()}
        for_people = (name for name in files if not name.endswith((".json", SPENDING_LOG)))
        return {name for name in for_people if files[name].stat().st_mtime_ns > written}

    def _ignore_if_private(self, run: Run) -> None:
        """Records hold the target's text, so git must pass over them if it passes over that."""
        tree, file = LocalTree(self.root, ()), self.directory / ".gitignore"
        named = (path for path in run.brief.target.named if (self.root / path).is_file())
        had = file.read_bytes() if file.is_file() else b""
        if _IGNORING not in had and not all(map(tree.files_under, named)):
            self._write({record_path(run, file.name): had + _IGNORING})

    def _move_last_records(self) -> None:
        files = [file for name in self._to_move if (file := self.root / name).is_file()]
        self._to_move = set()
        if not files:
            return
        earlier = self.directory / EARLIER
        numbers = (int(path.name) for path in earlier.glob("*") if path.name.isdecimal())
        self.moved_to = earlier / str(max(numbers, default=0) + 1)
        try:
            self.moved_to.mkdir(parents=True)
            # `run.json` goes last, since it accounts for any that are left.
            for file in sorted(files, key=lambda file: file.name == "run.json"):
                file.rename(self.moved_to / file.name)
        except OSError as error:
            raise SimmerError(f"`{self.moved_to}` cannot be written: {error.strerror}.") from error

    def _write(self, files: Mapping[str, bytes | None]) -> None:
        """No file is replaced until all are written, so a full disk or a kill truncates none."""
        name = ""
        try:
            with TemporaryDirectory(prefix=".writing-", dir=self.directory) as staging:
                staged = {name: Path(staging, str(n)) for n, name in enumerate(files)}
                for name, content in files.items():
                    if content is not None:
                        _stage(staged[name], content, self.root / name)
                for name, file in staged.items():
                    if file.exists():
                        shutil.move(file, self.root / name)
                    else:
                        (self.root / name).unlink(missing_ok=True)
        except OSError as error:
            place = name or self.directory
            raise SimmerError(f"`{place}` cannot be written: {error.strerror}.") from error


def _stage(file: Path, content: bytes, destination: Path) -> None:
    file.write_bytes(content)
    destination.parent.mkdir(parents=True, exist_ok=True)
    if destination.exists():
        destination.open("ab").close()  # a move would replace even a read-only file
        shutil.copymode(destination, file)


def patch_path(run: Run, candidate: Candidate) -> str:
    is_head = candidate.id == run.head_id
    return record_path(run, _PATCH if is_head else f"candidate-{candidate.id}.patch")


def _in_the_way(name: str) -> Refusal:
    return Refusal(f"`{name}` is in the way of a record. Move it, or set `output_dir`.")


def _digests(run: Run) -> list[str]:
    return [one.digest for one in run.candidates]


def _names(run: Run) -> set[str]:
    names = {record_path(run, name) for name in _OF_EVERY_RUN}
    names |= {patch_path(run, one) for one in run.candidates if not one.id.isdecimal()}
    if run.options.cases == DRAFTED:
        names.add(record_path(run, DRAFTED_CASES))
    names |= _of_iterations(run, run.planned + 1)
    return names if run.brief.target.kind == "workspace" else names | _spelt({result_path(run)})


def _of_iterations(run: Run, count: int) -> set[str]:
    is_one_file = run.brief.target.kind != "workspace"
    kinds = [rivals_path, evidence_path, *([candidate_path] if is_one_file else [])]
    return _spelt({path_of(run, n) for path_of in kinds for n in range(count)})


def _inert(name: str) -> str:
    """The records lie in the user's project, whose build and tests would pick up a copy of code."""
    return f"{name}.txt" if is_code_that_runs(name) else name


def _spelt(names: set[str]) -> set[str]:
    """In both ways, since the last run's records may be an earlier release's."""
    return {*names, *map(_inert, names)}
