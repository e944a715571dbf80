"""Writes a local run's records and, when asked, its result."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bot.config.schema import Options
from bot.errors import Refusal, SimmerError
from bot.git.files import Files, changes
from bot.report.records import candidate_path, record_path, records, result_path, rivals_path
from bot.run.state import Run
from bot.run.stored_format import parse_run

PATCH = "changes.patch"


class LocalStore:
    def __init__(self, root: Path, run: Run) -> None:
        self.root = root
        output_dir = run.options.output_dir
        self.directory = root / output_dir
        nearest = next(path for path in (self.directory, *self.directory.parents) if path.exists())
        if self.directory.resolve() != self.directory or not nearest.is_dir():
            raise Refusal(f"`{output_dir}` is a symbolic link or a file. Set another `output_dir`.")
        # An earlier run's records stay until this one has its own to put in their place.
        self._stale = self._earlier_records(run)
        for name in sorted(_names(run) | self._stale):
            path = root / name
            if path.is_symlink() or (
                path.exists() and not (name in self._stale and path.is_file())
            ):
                raise Refusal(f"`{name}` is in the way of a record. Move it, or set `output_dir`.")

    def record(self, run: Run, patch: str = "") -> None:
        extra = {record_path(run, PATCH): patch.encode()} if patch else {}
        self._write({**dict.fromkeys(self._stale), **records(run), **extra})
        self._stale = set()

    def apply(self, before: Files, after: Files) -> str | None:
        """Write all of the change; or none, and return the path that changed meanwhile."""
        edits = changes(before, after)
        for name in edits:
            path = self.root / name
            present = path.read_bytes() if path.is_file() else None
            expected = before[name].encode() if name in before else None
            if present != expected or path.resolve() != path:
                return name
        self._write(edits)
        return None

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


def _names(run: Run) -> set[str]:
    names = {record_path(run, name) for name in ("run.json", "trajectory.md", PATCH)}
    names |= {rivals_path(run, n) for n in range(run.planned + 1)}
    if run.brief.target.kind == "workspace":
        return names
    return {*names, result_path(run), *(candidate_path(run, n) for n in range(run.planned + 1))}
