"""The copy's git repository: one commit, one version tag, and nothing else.

Git runs here outside the sandbox. It therefore only ever sees a `.git` that no script has touched.
"""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from bot.git.process import run_git

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    # A fixed author and time, so that the same files always make the same commit.
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (
            ("NAME", "Simmer"),
            ("EMAIL", "simmer@localhost"),
            ("DATE", "2020-01-01T00:00:00Z"),
        )
    },
}


class History:
    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self._tag: str | None = None
        self.directory = repository / ".git"

    def begin(self, tag: str | None, ignored: Collection[str]) -> None:
        """Stage the files that are there, which are those that no candidate changes."""
        self._tag = tag
        self._git("init", "--quiet", "--template=", "--initial-branch=main")
        # Every file counts as big, so that all go into one pack.
        quickly = ("-c", "core.bigFileThreshold=1", "-c", "core.compression=0")
        self._git(*quickly, "add", "--force", "--all")
        (self.directory / "info").mkdir(exist_ok=True)
        (self.directory / "info/exclude").write_text("".join(f"{name}\n" for name in ignored))

    def commit(self, written: Sequence[str]) -> None:
        """Add files as they are, then write them out as a checkout would: `eol=crlf` applies."""
        if written:
            blobs = self._git("hash-object", "-w", "--no-filters", "--", *written).decode().split()
            rows = (
                f"{self._mode(path)} {blob}\t{path}\0"
                for path, blob in zip(written, blobs, strict=True)
            )
            self._git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
            self._git("checkout-index", "--force", "--index", "--", *written)
        self._git("commit", "--quiet", "--allow-empty", "--message=The candidate")
        if self._tag:
            self._git("tag", "--message=The nearest version", "--", self._tag)

    def _mode(self, path: str) -> str:
        return "100755" if (self._repository / path).stat().st_mode & 0o100 else "100644"

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        # Named outright, since Simmer may itself have been started by git, from a hook.
        places = {
            "GIT_DIR": str(self.directory),
            "GIT_WORK_TREE": str(self._repository),
            "GIT_INDEX_FILE": str(self.directory / "index"),
        }
        return run_git(self._repository, *arguments, stdin=stdin, env=_ENVIRONMENT | places)
