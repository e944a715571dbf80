"""A repository's files, as the loop sees them."""

import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Protocol

from bot import limits
from bot.errors import Refusal

VERSION_TAG = re.compile(r"(?:\w[\w.-]*[-/@])?v?\d+(?:\.\d+)*(?:[\w.+-]*\w)?", re.ASCII)

# The target's files by path. The text keeps its line ends and byte-order mark.
Files = Mapping[str, str]


class EntryType(Enum):
    FILE = "file"
    SYMLINK = "symbolic link"
    SUBMODULE = "submodule"


class Tree(Protocol):
    """The repository as it was when the run started."""

    @property
    def kinds(self) -> Mapping[str, EntryType]:
        """Every path that a role may know of."""

    def exists(self, path: str) -> bool:
        """Whether something is there, even if no role may know of it."""

    def read(self, paths: Iterable[str], limit: int = limits.FILE_BYTES) -> dict[str, bytes]:
        """Regular files' bytes. One over `limit` yields only more bytes than that."""

    def prefetch(self, paths: Iterable[str]) -> None:
        """Say that these will be read, so that one round trip can bring them all."""

    def export(self, destination: Path) -> None:
        """Write out a copy, without `.git`, for scripts to run in."""

    def fingerprint(self, is_left_out: Callable[[str], bool]) -> str:
        """It changes with any file that scripts get, but need not with those left out."""

    def version_tag(self) -> str | None:
        """The nearest tag in its history that names a version."""


class NotText(Refusal):
    """A file that cannot be refined."""

    def __init__(self, path: str, reason: str, fix: str = "") -> None:
        super().__init__(f"`{path}` is {reason}. {fix or 'Name a text file instead.'}")
        self.reason = reason


def as_text(path: str, data: bytes) -> str:
    if len(data) > limits.FILE_BYTES:
        raise NotText(path, f"over the limit of {limits.FILE_BYTES:,} bytes", "Split it up.")
    if data.startswith(b"version https://git-lfs.github.com/spec/"):
        raise NotText(path, "a Git LFS pointer")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise NotText(path, "not UTF-8 text", "If it is text, save it as UTF-8.") from error
    if "\0" in text:
        raise NotText(path, "binary", "If it is text, save it as UTF-8.")
    return text


def decoded(data: bytes) -> str:
    """Whatever a person has put in a file's place. `encoded` gives the same bytes back."""
    return data.decode(errors="surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def plain(text: str) -> str:
    """The text as a model reads it: no byte-order mark, and LF line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    """Lines with their ends, split as git splits them: `splitlines` also breaks at form feeds."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def changed_paths(before: Files, after: Files) -> list[str]:
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))


def changes(before: Files, after: Files) -> dict[str, bytes | None]:
    """What to write to get from one to the other. None deletes."""
    paths = changed_paths(before, after)
    return {path: encoded(after[path]) if path in after else None for path in paths}
