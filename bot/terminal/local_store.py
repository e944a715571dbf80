"""Writes a local run's records and, when asked, its result."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bot.config.schema import DRAFTED, Options
from bot.errors import Refusal, SimmerError
from bot.git.files import changes
from bot.git.patch import patch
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
from bot.run.stored_format import parse_run
from bot.terminal.candidates_record import CANDIDATES, candidates_json
from bot.terminal.new_run import Selection

DRAFTED_CASES = "drafted-cases.yaml"
_PATCH = "changes.patch"


class LocalStore:
    def __init__(self, root: Path, run: Run, selection: Selection) -> None:
        self.root = root
        output_dir = run.options.output_dir
        self.directory = root / output_dir
        self._selection = selection
        nearest = next(path for path in (self.directory, *self.directory.parents) if path.exists())
        if self.directory.resolve() != self.directory or not nearest.is_dir():
            raise Refusal(f"`{output_dir}` is a symbolic link or a file. Set another `output_dir`.")
        self._own = self._earlier_records(run)
        # An earlier command's records stay until this one has its own to put in their place.
        # Drafted cases that this run is given have become the user's own.
        self._stale = self._own - _of_iterations(run, len(run.iterations)) - {run.options.cases}
        self._claim(_names(run) | self._own)

    def record(self, run: Run, on_disk: Candidate | None = None) -> None:
        """The user's files hold `on_disk`, and by default the baseline."""
        on_disk = on_disk or run.baseline
        candidates = candidates_json(run, self._selection, on_disk.id)
        files = {**records(run), record_path(run, CANDIDATES): candidates}
        if run.drafted_cases:
            files[record_path(run, DRAFTED_CASES)] = run.drafted_cases.encode()
        if run.status != "running":
            for one in (run.head, *summary.alternatives(run)):
                if difference := patch(run.baseline.files, one.files):
                    files[patch_path(run, one)] = difference.encode()
        self._claim(set(files))  # the failures may have led to another target, with other names
        self._write({**dict.fromkeys(self._stale), **files})
        self._stale = set()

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
                raise Refusal(f"`{name}` is in the way of a record. Move it, or set `output_dir`.")
        self._own |= names

    def _earlier_records(self, run: Run) -> set[str]:
        """Only those that a `run.json` accounts for: a `result.csv` may be the user's own."""
        path = self.directory / "run.json"
        if not path.is_file():
            return set()
        try:
            earlier = parse_run(path.read_bytes())
        except Refusal as error:
            raise Refusal(f"In `{run.options.output_dir}`, {error}") from error
        options = earlier.options.overlaid(Options(output_dir=run.options.output_dir))
        last = len(earlier.iterations) - 1
        return _names(replace(earlier.with_options(options), planned=last))

    def _write(self, files: Mapping[str, bytes | None]) -> None:
        for name, content in files.items():
            path = self.root / name
            try:
                if content is None:
                    path.unlink(missing_ok=True)
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            except OSError as error:
                raise SimmerError(f"`{name}` cannot be written: {error.strerror}.") from error


def patch_path(run: Run, candidate: Candidate) -> str:
    is_head = candidate.id == run.head_id
    return record_path(run, _PATCH if is_head else f"candidate-{candidate.id}.patch")


def _names(run: Run) -> set[str]:
    names = {record_path(run, name) for name in ("run.json", "trajectory.md", _PATCH, CANDIDATES)}
    names |= {patch_path(run, one) for one in run.candidates if not one.id.isdecimal()}
    if run.options.cases == DRAFTED:
        names.add(record_path(run, DRAFTED_CASES))
    names |= _of_iterations(run, run.planned + 1)
    return names if run.brief.target.kind == "workspace" else {*names, result_path(run)}


def _of_iterations(run: Run, count: int) -> set[str]:
    is_one_file = run.brief.target.kind != "workspace"
    kinds = [rivals_path, evidence_path, *([candidate_path] if is_one_file else [])]
    return {path_of(run, n) for path_of in kinds for n in range(count)}
