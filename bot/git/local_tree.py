"""The files of a directory on this machine, as they are now."""

import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from bot import limits
from bot.errors import Refusal
from bot.git.directories import files_in, make_parents
from bot.git.files import VERSION_TAG, EntryType
from bot.git.process import GitFailed, run_git, split_paths

VIRTUALENVS = (".venv", "venv")  # a copy of one does not work, so they count as ignored
_LOOSE_FILES = 20_000


def git_root(directory: Path) -> Path | None:
    try:
        return Path(run_git(directory, "rev-parse", "--show-toplevel").decode().rstrip("\n"))
    except GitFailed as error:
        if "not a git repository" in error.stderr:
            return None
        raise


class LocalTree:
    """Roles know of tracked files and of those `named`. Scripts also get untracked ones."""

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

    def read(self, paths: Iterable[str], limit: int = limits.FILE_BYTES) -> dict[str, bytes]:
        contents = {}
        for path in paths:
            if self.kinds.get(path) is EntryType.FILE:
                try:
                    with (self.root / path).open("rb") as file:
                        contents[path] = file.read(limit + 1)
                except OSError as error:
                    raise Refusal(f"`{path}` cannot be read: {error.strerror}.") from error
        return contents

    def prefetch(self, paths: Iterable[str]) -> None:
        """They are here already."""

    def export(self, destination: Path) -> None:
        for path in {*self.files_under("."), *self.kinds}:
            source = self.root / path
            if (kind := self._kind(path)) is None:
                continue
            make_parents(destination / path)
            if kind is not EntryType.SUBMODULE:
                shutil.copy2(source, destination / path, follow_symlinks=False)
            elif not path.endswith("/"):  # git lists an untracked repository with a slash
                (destination / path).mkdir(exist_ok=True)
                if git_root(source) == source:
                    LocalTree(source, (), self._secret).export(destination / path)

    def version_tag(self) -> str | None:
        if not self._in_git:
            return None
        decorated = ("--simplify-by-decoration", "--decorate-refs=refs/tags/", "--format=%D")
        listing = run_git(self.root, "log", *decorated, "--ignore-missing", "HEAD", "--")
        tags = re.findall(r"tag: ([^\s,]+)", listing.decode(errors="replace"))
        return next(filter(VERSION_TAG.fullmatch, tags), None)

    def files_under(self, directory: str) -> list[str]:
        if self._in_git:
            ignored = ("--exclude-standard", *(f"--exclude={name}/" for name in VIRTUALENVS))
            return self._git_files("--cached", "--others", *ignored, "--", directory)
        paths = []
        for name in files_in(self.root / directory, skipping={".git", *VIRTUALENVS}):
            paths.append(Path(directory, name).as_posix())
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
