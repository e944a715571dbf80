"""Runs git, and never a hook."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

import git
import psutil

from bot.concurrency import spawn
from bot.errors import SimmerError
from bot.markup import one_line
from bot.redaction import Redactor

TIMEOUT_SECONDS = 900
_SAFE = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
_NO_HOUSEKEEPING = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")


class GitFailed(SimmerError):
    def __init__(self, verb: str, status: int, stdout: bytes, stderr: bytes) -> None:
        self.status = status
        self.stdout = stdout.decode(errors="replace")
        self.stderr = Redactor()(stderr.decode(errors="replace"))
        super().__init__(f"`git {verb}` failed: `{one_line(self.stderr, 400)}`")


class GitAbandoned(GitFailed):
    """It was still running when its caller gave up."""


def run_git(
    directory: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    give_up: Callable[[], bool] = lambda: False,
) -> bytes:
    # GitPython's index and remote objects change the working directory or run hooks; this does not.
    running = git.Git(directory).execute(
        # Niced, so that a burst of pushes does not hold up the answer to a webhook.
        ["nice", "git", "--literal-pathspecs", *_SAFE, *_NO_HOUSEKEEPING, *arguments],
        as_process=True,
        istream=subprocess.PIPE,
        env={"GIT_TERMINAL_PROMPT": "0", **(env or {})},
    )
    process = running.proc
    assert process is not None
    deadline = time.monotonic() + TIMEOUT_SECONDS
    output = spawn(lambda: process.communicate(stdin))
    while not wait([output], timeout=0.1).done:
        if give_up() or time.monotonic() > deadline:
            _kill(process.pid)
            raise GitAbandoned(arguments[0], process.wait(), b"", b"it did not answer in time")
    stdout, stderr = output.result()
    if process.returncode:
        raise GitFailed(arguments[0], process.returncode, stdout, stderr)
    return bytes(stdout)


def _kill(pid: int) -> None:
    """With its helpers, one of which holds the connection."""
    with suppress(psutil.NoSuchProcess):
        leader = psutil.Process(pid)
        for process in [leader, *leader.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def split_paths(output: bytes) -> list[str]:
    return output.decode(errors="surrogateescape").split("\0")[:-1]


def quote_path(path: str) -> str:
    """A path as git's patches and import streams write it."""
    escaped = "".join(f"\\{ord(c):03o}" if c < " " or c in '"\\' else c for c in path)
    return path if escaped == path else f'"{escaped}"'
