"""The files of a directory on this machine, as they are now."""

import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from bot import limits
from bot.errors import Refusal
from bot.git.files import EntryType
from bot.git.process import GitFailed, run_git, split_paths

_LOOSE_FILES = 20_000


def git_root(directory: Path) -> Path | None:
    try:
        return Path(run_git(directory, "rev-parse", "--show-toplevel").decode().rstrip("\n"))
    except GitFailed as error:
        if "not a git repository" in error.stderr:
            return None
        raise


class LocalTree:
    """Roles know of tracked files and of those `named`. Commands also get untracked ones."""

    def __init__(self, root: Path, named: Sequence[str], secret: Collection[Path] = ()) -> None:
        self.root = root
        self._named = named
        self._secret = {path.resolve() for path in secret}
        self._in_git = git_root(root) == root

    @cached_property
    def kinds(self) -> Mapping[str, EntryType]:
        paths = self._git_files("--cached") if self._in_git else []
        for name in self._named:
            paths += self.files_under(name) if (self.root / name).is_dir() else [name]
        return {path: kind for path in paths if (kind := self._kind(path))}

    def exists(self, path: str) -> bool:
        return (self.root / path).exists() or self._is_linked(path)

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        contents = {}
        for path in paths:
            if self.kinds.get(path) is EntryType.FILE:
                try:
                    with (self.root / path).open("rb") as file:
                        contents[path] = file.read(limits.FILE_BYTES + 1)
                except OSError as error:
                    raise Refusal(f"`{path}` cannot be read: {error.strerror}.") from error
        return contents

    def export(self, destination: Path) -> None:
        for path in {*self.files_under("."), *self.kinds}:
            source = self.root / path
            if self._kind(path) in (EntryType.FILE, EntryType.SYMLINK):
                (destination / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, destination / path, follow_symlinks=False)

    def files_under(self, directory: str) -> list[str]:
        if self._in_git:
            return self._git_files("--cached", "--others", "--exclude-standard", "--", directory)
        paths = []
        for path in (self.root / directory).rglob("*"):
            if ".git" not in path.parts and (path.is_symlink() or path.is_file()):
                paths.append(path.relative_to(self.root).as_posix())
            if len(paths) > _LOOSE_FILES:
                raise Refusal(
                    f"`{self.root / directory}` holds more than {_LOOSE_FILES:,} files and is not "
                    "a git repository. Run Simmer in the project's own directory."
                )
        return paths

    def _git_files(self, *arguments: str) -> list[str]:
        return split_paths(run_git(self.root, "ls-files", "-z", *arguments))

    def _is_linked(self, path: str) -> bool:
        return (self.root / path).resolve() != self.root / path

    def _kind(self, path: str) -> EntryType | None:
        file = self.root / path
        if file in self._secret or self._is_linked(str(Path(path).parent)):
            return None
        if file.is_symlink():
            return EntryType.SYMLINK
        return EntryType.FILE if file.is_file() else EntryType.SUBMODULE if file.is_dir() else None
