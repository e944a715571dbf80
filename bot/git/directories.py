"""Walks and makes directories without recursion, since a script can nest them by the thousand."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path


def files_in(root: Path, skipping: Collection[str] = ()) -> Iterator[str]:
    """The relative paths of regular files and links. Follows no link."""
    waiting = [""] if root.is_dir() else []
    while waiting:
        directory = waiting.pop()
        with os.scandir(root / directory) as listing:
            entries = [entry for entry in listing if entry.name not in skipping]
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                waiting.append(f"{directory}{entry.name}/")
            elif entry.is_symlink() or entry.is_file():
                yield directory + entry.name


def make_parents(path: Path) -> None:
    missing = []
    while not (path := path.parent).is_dir():
        missing.append(path)
    for directory in reversed(missing):
        directory.mkdir()
