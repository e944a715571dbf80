"""The files of a directory on this machine, as they are now."""

import hashlib
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import limits
from bot.cached import cached_property
from bot.errors import Refusal
from bot.git.directories import make_parents
from bot.git.files import VERSION_TAG, EntryType, encoded
from bot.git.process import GitFailed, run_git, split_paths
from bot.secret_files import holds_a_secret, looks_secret

VIRTUALENVS = (".venv", "venv")  # a copy of one does not work, so they count as ignored
_LOOSE_FILES = 20_000
_LIST_UNTRACKED = (
    *("ls-files", "-z", "--others", "--exclude-standard"),
    *(f"--exclude={name}/" for name in (*VIRTUALENVS, "node_modules")),  # lent whole
    "--",
)


def git_root(directory: Path) -> Path | None:
    try:
        return Path(run_git(directory, "rev-parse", "--show-toplevel").decode().rstrip("\n"))
    except GitFailed as error:
        if "not a git repository" in error.stderr:
            return None
        raise


class LocalTree:
    """Roles know of tracked files and of those `named`. Scripts also get untracked ones.

    Neither gets a path in `secret`, or an untracked file that looks secret and is not itself named.
    """

    def __init__(self, root: Path, named: Sequence[str], secret: Collection[Path] = ()) -> None:
        self.root = root
        self._named = named
        self._secret = {path.resolve() for path in secret}
        inside = (path.relative_to(root) for path in self._secret if root in path.parents)
        self._secret_prefixes = tuple(f"{path}/" for path in inside)
        self._in_git = git_root(root) == root

    @cached_property
    def kinds(self) -> Mapping[str, EntryType]:
        paths = list(self._tracked)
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
        for path, kind in self._for_scripts():
            make_parents(destination / path)
            if kind is EntryType.SUBMODULE:
                (destination / path).mkdir(exist_ok=True)
            else:
                shutil.copy2(self.root / path, destination / path, follow_symlinks=False)

    def fingerprint(self, is_left_out: Callable[[str], bool]) -> str:
        whole = hashlib.sha256()
        for path, kind in self._for_scripts():
            if kind is EntryType.SYMLINK and not is_left_out(path):
                whole.update(encoded(f"{path}\0{(self.root / path).readlink()}\0"))
            elif kind is EntryType.FILE and not is_left_out(path):
                with (self.root / path).open("rb") as file:
                    whole.update(encoded(path) + hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()

    def version_tag(self) -> str | None:
        if not self._in_git:
            return None
        decorated = ("--simplify-by-decoration", "--decorate-refs=refs/tags/", "--format=%D")
        listing = run_git(self.root, "log", *decorated, "--ignore-missing", "HEAD", "--")
        tags = re.findall(r"tag: ([^\s,]+)", listing.decode(errors="replace"))
        return next(filter(VERSION_TAG.fullmatch, tags), None)

    def files_under(self, directory: str) -> list[str]:
        tracked = (path for path in self._tracked if _is_within(path, directory))
        return [*tracked, *filterfalse(self._may_be_secret, self._untracked(directory))]

    def withheld(self, directory: str) -> list[str]:
        """The files that are left out only because they look secret."""
        secrets = filter(self._may_be_secret, self._untracked(directory))
        return [path for path in secrets if path not in self.kinds]

    def _for_scripts(self) -> Iterator[tuple[str, EntryType]]:
        for path in sorted({*self.files_under("."), *self.kinds}):
            # Git lists an untracked repository with a slash.
            if path.endswith("/") or not (kind := self._kind(path)):
                continue
            yield path, kind
            if kind is EntryType.SUBMODULE and git_root(inner := self.root / path) == inner:
                within = LocalTree(inner, (), self._secret)._for_scripts()
                yield from ((f"{path}/{name}", its_kind) for name, its_kind in within)

    def _may_be_secret(self, path: str) -> bool:
        return looks_secret(path) or holds_a_secret(self.root / path, bool(self._tracked))

    @cached_property
    def _tracked(self) -> list[str]:
        return split_paths(run_git(self.root, "ls-files", "-z")) if self._in_git else []

    def _untracked(self, directory: str) -> list[str]:
        if self._in_git:
            return split_paths(run_git(self.root, *_LIST_UNTRACKED, directory))
        paths = _loose_files(self.root, directory)
        if len(paths) > _LOOSE_FILES:
            raise Refusal(
                f"`{self.root / directory}` holds more than {_LOOSE_FILES:,} files and is not "
                "a git repository. Run Simmer in the project's own directory."
            )
        return paths

    def _is_linked(self, path: str) -> bool:
        return (self.root / path).resolve() != self.root / path

    def _kind(self, path: str) -> EntryType | None:
        file = self.root / path
        if f"{path}/".startswith(self._secret_prefixes) or self._is_linked(str(Path(path).parent)):
            return None
        if file.is_symlink():
            return EntryType.SYMLINK
        return EntryType.FILE if file.is_file() else EntryType.SUBMODULE if file.is_dir() else None


def _is_within(path: str, directory: str) -> bool:
    return directory == "." or f"{path}/".startswith(f"{directory}/")


def _loose_files(root: Path, directory: str) -> list[str]:
    """Git lists them for an empty repository elsewhere, so that `.gitignore` holds as usual."""
    with TemporaryDirectory(prefix="simmer-") as empty:
        place = {"GIT_DIR": empty, "GIT_WORK_TREE": str(root)}
        run_git(root, "init", "--template=", env=place)
        listed = split_paths(run_git(root, *_LIST_UNTRACKED, directory, env=place))
    paths = [path for path in listed if not path.endswith("/")]
    for inner in (path for path in listed if path.endswith("/")):  # repositories of their own
        paths += (inner + path for path in _loose_files(root / inner, "."))
    return paths
