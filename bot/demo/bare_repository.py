"""A real bare repository, served over git's smart HTTP protocol."""

import gzip
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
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
_STATUSES = {"A": "added", "D": "removed", "R": "renamed"}


class BareRepository:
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

    def import_commit(
        self, ref: str, parent: str | None, entries: Iterable[bytes], message: str
    ) -> None:
        stream = [f"commit {ref}\ncommitter author <author@example.com> now\n".encode()]
        stream += [_data(message.encode()), f"from {parent}^0\n".encode() if parent else b""]
        stream += entries
        self.git("fast-import", "--quiet", "--force", "--date-format=now", stdin=b"".join(stream))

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

    def serve(self, call: Call, path: str) -> Answer:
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


def inline_file(path: str, content: bytes, mode: str = "100644") -> bytes:
    return f"M {mode} inline {path}\n".encode() + _data(content)


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)
