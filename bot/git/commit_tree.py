"""The files of one commit in a clone."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import limits
from bot.cached import cached_property
from bot.errors import TransientError
from bot.git.clone import Clone
from bot.git.files import EntryType, Files, decoded
from bot.git.process import GitFailed, split_paths
from bot.git.submodules import submodule_urls

log = logging.getLogger(__name__)

_KINDS = {"120000": EntryType.SYMLINK, "160000": EntryType.SUBMODULE}
_SUBMODULE_NESTING = 3


class GitTree:
    def __init__(self, clone: Clone, commit: str, only: Sequence[str] = ()) -> None:
        self._clone = clone
        self.commit = commit
        self._only = only

    def within(self, *paths: str) -> "GitTree":
        """A few files or directories of it, listed without listing the rest."""
        return GitTree(self._clone, self.commit, paths)

    @cached_property
    def _entries(self) -> dict[str, str]:
        """Path to `MODE TYPE ID`, left unparsed: most of a large repository is never looked at."""
        rows = split_paths(self._clone.git("ls-tree", "-r", "-z", self.commit, "--", *self._only))
        return {path: entry for entry, _, path in (row.partition("\t") for row in rows)}

    @cached_property
    def kinds(self) -> Mapping[str, EntryType]:
        kinds = dict.fromkeys(self._entries, EntryType.FILE)
        others = [path for path, entry in self._entries.items() if entry[1] != "0"]  # not 100…
        kinds.update((path, _KINDS[self._entries[path][:6]]) for path in others)
        return kinds

    def exists(self, path: str) -> bool:
        return path in self._entries

    def blob(self, path: str) -> str:
        return self._entries[path].rpartition(" ")[2]

    def changed_since(self, commit: str) -> list[str]:
        comparison = ("diff-tree", "-r", "-z", "--name-only", commit, self.commit)
        return split_paths(self._clone.git(*comparison))

    def executable(self, paths: Iterable[str]) -> set[str]:
        return {path for path in paths if self._entries.get(path, "").startswith("100755")}

    def prefetch(self, paths: Iterable[str]) -> None:
        self._clone.fetch_blobs(self.blob(p) for p in paths if self.kinds.get(p) is EntryType.FILE)

    def read(self, paths: Iterable[str], limit: int = limits.FILE_BYTES) -> dict[str, bytes]:
        blobs = {path: self.blob(path) for path in paths if self.kinds.get(path) is EntryType.FILE}
        if not blobs:
            return {}
        self._clone.fetch_blobs(blobs.values())
        listing = self._clone.git("cat-file", "--batch-check", stdin=_one_per_line(blobs.values()))
        sizes = dict(zip(blobs, map(int, listing.split()[2::3]), strict=True))
        small = [path for path in blobs if sizes[path] <= limit]
        batch = self._clone.git("cat-file", "--batch", stdin=_one_per_line(map(blobs.get, small)))
        # An oversized file is never loaded. Filler of the length that marks it takes its place.
        contents = dict.fromkeys(blobs, bytes(limit + 1) if len(small) < len(blobs) else b"")
        position = 0
        for path in small:
            start = batch.index(b"\n", position) + 1
            position = start + sizes[path] + 1
            contents[path] = batch[start : position - 1]
        return contents

    def texts(self, paths: Collection[str]) -> Files:
        return {path: decoded(data) for path, data in self.within(*paths).read(paths).items()}

    def fingerprint(self, is_left_out: Callable[[str], bool]) -> str:
        return self.commit

    def version_tag(self) -> str | None:
        return self._clone.version_tag(self.commit)

    def export(self, destination: Path, nesting: int = _SUBMODULE_NESTING) -> None:
        stored = (path for path, kind in self.kinds.items() if kind is not EntryType.SUBMODULE)
        self._clone.fetch_blobs(map(self.blob, stored))
        with TemporaryDirectory(dir=destination.parent) as directory:
            env = {"GIT_INDEX_FILE": f"{directory}/index", "GIT_WORK_TREE": str(destination)}
            self._clone.git("read-tree", "--reset", "-u", self.commit, stdin=b"", **env)
        if nesting:
            self._export_submodules(destination, nesting - 1)

    def _export_submodules(self, destination: Path, nesting: int) -> None:
        """One that cannot be had stays empty, as in a plain clone: most tests do not need it."""
        urls, trusted_ref = self._submodules(), self._clone.submodules_from
        # A stranger picks a submodule's commit too, so its own submodules are held to these.
        pinned = {}
        if urls and trusted_ref:
            trusted = GitTree(self._clone, self._clone.fetch(trusted_ref)[0])
            pinned = {url: trusted.blob(path) for path, url in trusted._submodules().items()}
        for path, url in urls.items():
            if trusted_ref and url not in pinned:
                log.warning("the submodule %s stays empty: %s lacks it", path, trusted_ref)
                continue
            try:
                with self._clone.beside(url, pinned.get(url)) as clone:
                    (commit,) = clone.fetch(self.blob(path))
                    GitTree(clone, commit).export(destination / path, nesting)
            except (GitFailed, TransientError) as error:
                log.warning("the submodule %s stays empty: %s", path, error)

    def _submodules(self) -> dict[str, str]:
        """Their addresses, by path."""
        if self.kinds.get(".gitmodules") is not EntryType.FILE:
            return {}
        self.prefetch([".gitmodules"])
        source = f"--blob={self.blob('.gitmodules')}"
        try:
            rows = self._clone.git("config", "--null", "--list", "--no-includes", source)
        except GitFailed:  # git itself could check none of them out
            return {}
        urls = submodule_urls(split_paths(rows), self._clone.url)
        return {p: url for p, url in urls.items() if self.kinds.get(p) is EntryType.SUBMODULE}


def _one_per_line(blobs: Iterable[str | None]) -> bytes:
    return "".join(f"{blob}\n" for blob in blobs).encode()
