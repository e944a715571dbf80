"""Writes a local run's records and, when asked, its result."""

from collections.abc import Mapping
from pathlib import Path

from bot.errors import Refusal, SimmerError
from bot.loop.record import Run
from bot.report.records import record_path, records
from bot.workspace.files import Files, changes
from bot.workspace.protection import is_record

PATCH = "changes.patch"


class Shelf:
    def __init__(self, root: Path, output_dir: str) -> None:
        self._root = root
        self.directory = root / output_dir
        nearest = next(path for path in (self.directory, *self.directory.parents) if path.exists())
        if self.directory.resolve() != self.directory or not nearest.is_dir():
            raise Refusal(f"`{output_dir}` is a symbolic link or a file. Set another `output_dir`.")
        present = (path.relative_to(root).as_posix() for path in self.directory.glob("*"))
        # An earlier run's records stay until this one has its own to put in their place.
        self._stale = [path for path in present if is_record(path, output_dir)]
        for path in self._stale:
            if (root / path).is_symlink() or (root / path).is_dir():
                raise Refusal(f"`{path}` is not a regular file. Remove it, or set `output_dir`.")

    def record(self, run: Run, candidate: Files, patch: str = "") -> None:
        extra = {record_path(run, PATCH): patch.encode()} if patch else {}
        self._write({**dict.fromkeys(self._stale), **records(run, candidate), **extra})
        self._stale = []

    def apply(self, before: Files, after: Files) -> str | None:
        """Write all of the change; or none, and return the path that changed meanwhile."""
        edits = changes(before, after)
        for name in edits:
            path = self._root / name
            present = path.read_bytes() if path.is_file() else None
            expected = before[name].encode() if name in before else None
            if present != expected or path.resolve() != path:
                return name
        self._write(edits)
        return None

    def _write(self, files: Mapping[str, bytes | None]) -> None:
        for name, content in files.items():
            path = self._root / name
            try:
                if content is None:
                    path.unlink(missing_ok=True)
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            except OSError as error:
                raise SimmerError(f"`{name}` cannot be written: {error.strerror}.") from error
