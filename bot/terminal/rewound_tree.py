"""The working tree with its target as it was when a run began, whatever was applied since."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from bot import limits
from bot.cached import cached_property
from bot.git.files import EntryType, Files
from bot.git.local_tree import LocalTree


class RewoundTree(LocalTree):
    def __init__(
        self,
        root: Path,
        named: Sequence[str],
        secret: Collection[Path],
        original: Files,
        added: Collection[str],
    ) -> None:
        super().__init__(root, named, secret)
        self._original = original
        self._added = added

    @cached_property
    def kinds(self) -> Mapping[str, EntryType]:
        kept = {path: kind for path, kind in super().kinds.items() if path not in self._added}
        return kept | dict.fromkeys(self._original, EntryType.FILE)

    def exists(self, path: str) -> bool:
        return path in self._original or (path not in self._added and super().exists(path))

    def read(self, paths: Iterable[str], limit: int = limits.FILE_BYTES) -> dict[str, bytes]:
        wanted = list(paths)
        rewound = {path: self._original[path].encode() for path in wanted if path in self._original}
        return super().read([path for path in wanted if path not in rewound], limit) | rewound

    def files_under(self, directory: str) -> list[str]:
        """An export needs no more than this, since each candidate's files are written over it."""
        return [path for path in super().files_under(directory) if path not in self._added]
