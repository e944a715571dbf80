"""Replies and results on disk, as JSON files that several processes may share."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4


@dataclass(frozen=True)
class Store:
    folder: Path

    def get(self, kind: str, key: object) -> Any:
        path = self._path(kind, key)
        return json.loads(path.read_bytes())["value"] if path.exists() else None

    def put(self, kind: str, key: object, value: object) -> None:
        with self._written(kind, key, value) as (whole, path):
            whole.replace(path)

    def setdefault(self, kind: str, key: object, value: object) -> Any:
        """Of two processes that got different replies to one request, both go on with the first."""
        with self._written(kind, key, value) as (whole, path), suppress(FileExistsError):
            path.hardlink_to(whole)
        return self.get(kind, key)

    @contextmanager
    def _written(self, kind: str, key: object, value: object) -> Iterator[tuple[Path, Path]]:
        """Beside its place, so that a kill leaves the whole file there or none of it."""
        path = self._path(kind, key)
        path.parent.mkdir(parents=True, exist_ok=True)
        whole = path.with_suffix(f".{uuid4().hex}")
        whole.write_text(json.dumps({"key": key, "value": value}))
        yield whole, path
        whole.unlink(missing_ok=True)

    def _path(self, kind: str, key: object) -> Path:
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return self.folder / kind / f"{digest}.json"
