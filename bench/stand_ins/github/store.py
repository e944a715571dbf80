"""A bare repository with GitHub's rules, and the odd files that tests put in it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import starmap
from tempfile import TemporaryDirectory
from typing import Any

from bot.demo.bare_repository import BareRepository, inline_file

_REFUSE_NEW_WORKFLOWS = """\
workflows() { git ls-tree -r "$1" .github/workflows 2>/dev/null; }
known=$(for branch in $(git for-each-ref --format='%(refname)' refs/heads); do
    workflows "$branch"; done)
if workflows "$3" | grep -qvxF "$known"; then
    echo 'refusing to allow a GitHub App to create or update workflow' >&2; exit 1
fi"""


@dataclass(frozen=True)
class Special:
    """An executable (100755), a symbolic link (120000) or a submodule (160000)."""

    mode: str
    content: str


Contents = Mapping[str, str | bytes | Special | None]


class Store(BareRepository):
    def read(self, revision: str, path: str) -> bytes:
        return self.git("cat-file", "blob", f"{revision}:{path}")

    def commit(self, ref: str, parent: str | None, files: Contents, message: str) -> None:
        self.import_commit(ref, parent, starmap(_entry, files.items()), message)

    def make_tree(self, base: str, entries: list[dict[str, Any]]) -> str:
        rows = (
            f"{e['mode']} {e['sha']}\t{e['path']}\0" if e["sha"] else f"0 {'0' * 40}\t{e['path']}\0"
            for e in entries
        )
        with TemporaryDirectory() as directory:
            index = f"{directory}/index"
            self.git("read-tree", base, stdin=b"", GIT_INDEX_FILE=index)
            listing = "".join(rows).encode()
            self.git("update-index", "-z", "--index-info", stdin=listing, GIT_INDEX_FILE=index)
            return self.text("write-tree", stdin=b"", GIT_INDEX_FILE=index)

    def refuse_pushes(self, ref_pattern: str, message: str) -> None:
        """As a ruleset does, through a real hook."""
        pattern = "*".join(map(shlex.quote, ref_pattern.split("*")))
        refusal = f"{pattern}) echo {shlex.quote(message)} >&2; exit 1;;"
        self._hook("pre-receive", f"while read _ _ ref; do case $ref in {refusal} esac; done")

    def refuse_new_workflows(self) -> None:
        """On any ref, a bot may push only the workflow files that some branch already has."""
        self._hook("update", _REFUSE_NEW_WORKFLOWS)

    def _hook(self, name: str, script: str) -> None:
        hook = self._directory / "hooks" / name
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)


def _entry(path: str, file: str | bytes | Special | None) -> bytes:
    mode, body = (file.mode, file.content) if isinstance(file, Special) else ("100644", file)
    if body is None:
        return f"D {path}\n".encode()
    if mode == "160000":
        return f"M {mode} {body!s} {path}\n".encode()
    return inline_file(path, body.encode() if isinstance(body, str) else body, mode)
