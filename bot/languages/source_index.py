"""Finds a repository's source files by a part of their path."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable

NAMESAKES = 3  # a partial path that fits more files than this says nothing


class SourceIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = set(paths)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_directory: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(self.paths):
            directory, _, name = path.rpartition("/")
            self._by_name[name].append(path)
            self._by_directory[directory].append(path)

    def ending_in(self, tail: str, accepts: Callable[[str], bool] = bool) -> list[str]:
        named = self._by_name.get(posixpath.basename(tail), [])
        found = [path for path in named if f"/{path}".endswith(f"/{tail}") and accepts(path)]
        return found if len(found) <= NAMESAKES else []

    def inside(self, directory: str, suffix: str) -> list[str]:
        return [path for path in self._by_directory.get(directory, []) if path.endswith(suffix)]

    def existing(self, directory: str, names: Iterable[str]) -> list[str]:
        paths = (posixpath.normpath(posixpath.join(directory, name)) for name in names)
        return [path for path in paths if path in self.paths]
