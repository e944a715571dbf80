"""A real bare repository, as the stand-in keeps it."""

import gzip
import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bot.demo.loopback import Answer, Call

_CONFIG = """\
[uploadpack]
    allowFilter = true
    allowAnySHA1InWant = true
[receive]
    hideRefs = refs/pull
    autogc = false
[core]
    quotePath = false
"""
_REFUSE_NEW_WORKFLOWS = """\
workflows() { git ls-tree -r "$1" .github/workflows 2>/dev/null; }
known=$(for branch in $(git for-each-ref --format='%(refname)' refs/heads); do
    workflows "$branch"; done)
if workflows "$3" | grep -qvxF "$known"; then
    echo 'refusing to allow a GitHub App to create or update workflow' >&2; exit 1
fi"""
_STATUSES = {"A": "added", "D": "removed", "R": "renamed"}


@dataclass(frozen=True)
class Special:
    """An executable (100755), a symbolic link (120000) or a submodule (160000)."""

    mode: str
    content: str


Contents = Mapping[str, str | bytes | Special | None]


class Store:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        directory.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
        with (directory / "config").open("a") as config:
            config.write(_CONFIG)

    def git(self, *arguments: str, stdin: bytes = b"", **env: str) -> bytes:
        env |= {"PATH": os.environ["PATH"], "GIT_DIR": str(self._directory)}
        env |= {f"GIT_{who}_NAME": "stand-in" for who in ("AUTHOR", "COMMITTER")}
        env |= {f"GIT_{who}_EMAIL": "stand-in@example.com" for who in ("AUTHOR", "COMMITTER")}
        command = ["git", *arguments]
        return subprocess.run(command, input=stdin, env=env, capture_output=True, check=True).stdout

    def text(self, *arguments: str, stdin: bytes = b"", **env: str) -> str:
        return self.git(*arguments, stdin=stdin, **env).decode(errors="replace").strip()

    def resolve(self, ref: str) -> str:
        """Nothing packs the refs, so each is a file."""
        return (self._directory / ref).read_text().strip()

    def refs(self) -> list[str]:
        return self.text("for-each-ref", "--format=%(refname)").splitlines()

    def read(self, revision: str, path: str) -> bytes:
        return self.git("cat-file", "blob", f"{revision}:{path}")

    def commit(self, ref: str, parent: str | None, files: Contents, message: str) -> None:
        stream = [f"commit {ref}\ncommitter author <author@example.com> now\n".encode()]
        stream += [_data(message.encode()), f"from {parent}^0\n".encode() if parent else b""]
        for path, file in files.items():
            mode, body = (
                (file.mode, file.content) if isinstance(file, Special) else ("100644", file)
            )
            if body is None:
                stream.append(f"D {path}\n".encode())
            elif mode == "160000":
                stream.append(f"M {mode} {body!s} {path}\n".encode())
            else:
                stream.append(f"M {mode} inline {path}\n".encode())
                stream.append(_data(body.encode() if isinstance(body, str) else body))
        self.git("fast-import", "--quiet", "--force", "--date-format=now", stdin=b"".join(stream))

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

    def changed_files(self, base: str, head: str) -> list[dict[str, Any]]:
        output = self.git("diff", "-M", "--raw", "--no-abbrev", "-z", "-p", f"{base}...{head}")
        raw, _, patches = output.decode(errors="replace").partition("\0\0")
        fields, files = iter(raw.split("\0") if raw else []), []
        for patch, row in zip(re.split(r"(?m)^diff --git ", patches)[1:], fields, strict=False):
            *_, blob, status = row.split()
            names = [next(fields) for _ in range(2 if status[0] == "R" else 1)]
            said = _STATUSES.get(status[0], "modified")
            file: dict[str, Any] = {"filename": names[-1], "sha": blob, "status": said}
            hunks = re.search(r"(?ms)^@@.*", patch)
            file["changes"] = len(re.findall(r"(?m)^[-+]", hunks[0])) if hunks else 0
            if len(names) > 1:
                file["previous_filename"] = names[0]
            files.append(file | ({"patch": hunks[0].removesuffix("\n")} if hunks else {}))
        return files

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

    def serve(self, call: Call, path: str) -> Answer:
        """Git's smart HTTP protocol."""
        service = call.query.get("service", path).rpartition("git-")[2]
        if service not in ("upload-pack", "receive-pack"):
            return Answer(404)
        protocol, opens = call.headers.get("git-protocol", ""), call.method == "GET"
        is_compressed = call.headers.get("content-encoding") == "gzip"
        try:
            output = self.git(
                service,
                "--stateless-rpc",
                *(["--advertise-refs"] if opens else []),
                str(self._directory),
                stdin=gzip.decompress(call.body) if is_compressed else call.body,
                GIT_PROTOCOL=protocol,
            )
        except subprocess.CalledProcessError as error:
            output = error.stdout  # the protocol carries the error to the client
        if opens:
            banner = f"# service=git-{service}\n".encode()
            output = b"%04x%b0000%b" % (len(banner) + 4, banner, output)
        kind = "advertisement" if opens else "result"
        return Answer(200, output, {"Content-Type": f"application/x-git-{service}-{kind}"})


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)
