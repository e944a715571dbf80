"""A private, bare, shallow clone that fetches a file's contents only when they are read."""

import math
import os
import re
import time
from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.concurrency import Halt, HandedOver, Stopped
from bot.errors import SimmerError, TransientError
from bot.git.files import VERSION_TAG, decoded, encoded
from bot.git.process import GitAbandoned, GitFailed, quote_path, run_git
from bot.markup import one_line
from bot.retry import Retry

NETWORK_ATTEMPTS = 4
GRACE_SECONDS = 6  # after a stop, for a call that saves the run
_TAG_DISTANCE = 2000  # commits
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none")


class PushRefused(SimmerError):
    """The remote will not take it: a rule, a missing permission, a missing signature."""


class RefMoved(Exception):
    """Someone else pushed to the ref first. Not a failure to report: the caller starts over."""


class RemoteUnreachable(TransientError):
    """Git could not talk to the remote."""


@dataclass(frozen=True)
class Author:
    name: str
    email: str


@dataclass(frozen=True)
class Change:
    """A commit that is yet to be made. In `files`, None deletes."""

    message: str
    files: Mapping[str, bytes | None]
    executable: Collection[str] = ()

    def mode(self, path: str) -> str:
        return "100755" if path in self.executable else "100644"


class Clone:
    def __init__(
        self,
        directory: Path,
        url: str,
        token: Callable[[bool], str],
        retry_seconds: float,
        halt: Halt,
        submodules_from: str | None = None,
    ) -> None:
        """`token(renew)` is asked before each git call, because tokens expire during long runs.

        Where commits are a stranger's, `submodules_from` is the ref whose submodules they may have.
        """
        self.submodules_from = submodules_from
        self._directory = directory
        self.url = url
        self._token = token
        self._retry_seconds = retry_seconds
        self._halt = halt
        self._fetched_blobs: set[str] = set()
        self._has_hung = False
        self._pushed_refs: set[str] = set()
        directory.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=")

    def git(self, *arguments: str, stdin: bytes = b"", **env: str) -> bytes:
        credentials = b64encode(f"x-access-token:{self._token(False)}".encode()).decode()
        # Set through the environment, the token is in no argument list and no file.
        config = {
            f"http.{self.url}.extraheader": f"Authorization: basic {credentials}",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "60",
            "remote.origin.url": self.url,
            "remote.origin.promisor": "true",
            "remote.origin.partialclonefilter": "blob:none",
            "fetch.negotiationAlgorithm": "skipping" if arguments[0] == "push" else "noop",
            # A fork's commits are on no branch. Unless asked, the remote seems to lack them all.
            # Once a push has put them on one, asking only costs a round trip.
            "push.negotiate": str(arguments[-1].partition(":")[2] not in self._pushed_refs),
        }
        for index, (key, value) in enumerate(config.items()):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        env |= {
            "GIT_CONFIG_COUNT": str(len(config)),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_DIR": str(self._directory),
        }
        return run_git(self._directory, *arguments, stdin=stdin, env=env, give_up=self._grace())

    @contextmanager
    def beside(self, url: str, submodules_from: str | None = None) -> Iterator["Clone"]:
        """A passing clone. It gets the token, so `url` must be on this one's host."""
        with TemporaryDirectory(dir=self._directory) as directory:
            place = Path(directory, "clone.git")
            yield Clone(place, url, self._token, self._retry_seconds, self._halt, submodules_from)

    def version_tag(self, commit: str) -> str | None:
        listing = self._over_network("ls-remote", "--tags", "origin").decode(errors="replace")
        # An annotated tag is listed twice, the second time with its commit.
        rows = re.findall(r"(?m)^(\w+)\trefs/tags/(.+?)(?:\^\{\})?$", listing)
        tags = {target: name for target, name in rows if VERSION_TAG.fullmatch(name)}
        if not tags:
            return None
        known = self.git("rev-list", commit).decode().split()
        with self.beside(self.url) as other:  # so that this clone stays shallow
            commits_only = ("--filter=tree:0", f"--depth={_TAG_DISTANCE}")
            other._over_network(*_FETCH, *commits_only, "origin", known[-1])
            older = other.git("rev-list", known[-1]).decode().split()
        return next((tags[each] for each in (*known, *older) if each in tags), None)

    def remote_refs(self, *patterns: str) -> list[str]:
        listing = self._over_network("ls-remote", "--refs", "origin", *patterns)
        return [line.split("\t")[1] for line in listing.decode(errors="replace").splitlines()]

    def fetch(self, *refs: str, depth: int = 1) -> list[str]:
        """Fetch refs or commit ids, and return the commits they name."""
        local = [f"refs/fetched/{index}" for index in range(len(refs))]
        specs = (f"+{ref}:{name}" for ref, name in zip(refs, local, strict=True))
        self._over_network(*_FETCH, f"--depth={depth}", "origin", *specs)
        return self.git("rev-parse", *local).decode().split()

    def fetch_blobs(self, blobs: Iterable[str]) -> None:
        """In one round trip; left to itself, git would make one for each."""
        if wanted := set(blobs) - self._fetched_blobs:
            self._over_network(*_FETCH, "--stdin", "origin", stdin="\n".join(wanted).encode())
            self._fetched_blobs |= wanted

    def messages(self, *revisions: str) -> list[tuple[str, str]]:
        """The fetched history, newest first, as commit ids with their messages."""
        listing = self.git("log", "-z", "--topo-order", "--format=%H%n%B", *revisions)
        entries = listing.decode(errors="replace").split("\0")[:-1]
        return [(sha, message) for sha, _, message in (e.partition("\n") for e in entries)]

    def commit(self, parent: str | None, change: Change, author: Author) -> str:
        """With no index and no work tree, the cost does not grow with the repository."""

        def data(content: bytes) -> bytes:
            return b"data %d\n%b\n" % (len(content), content)

        committer = f"committer {author.name} <{author.email}> {int(time.time())} +0000"
        stream = [f"commit refs/made\nmark :1\n{committer}\n".encode()]
        stream += [data(change.message.encode()), f"from {parent}\n".encode() if parent else b""]
        for path, content in change.files.items():
            if content is None:
                stream.append(f"D {quote_path(path)}\n".encode())
            else:
                stream += [f"M {change.mode(path)} inline {quote_path(path)}\n".encode()]
                stream += [data(content)]
        stream.append(b"\nget-mark :1\n")
        made = self.git("fast-import", "--quiet", "--force", stdin=b"".join(stream))
        return made.decode().strip()

    def push(self, commit: str, ref: str, only_from: str | None = None) -> None:
        """Adds to `ref`, and never rewrites it. An empty `commit` deletes it.

        With `only_from`, an ancestor of `commit`, the ref must be exactly there. A plain push
        would also succeed on a branch that was rewound or deleted, and so bring back what is gone.
        """
        lease = []
        if only_from:
            self.git("merge-base", "--is-ancestor", only_from, commit)
            lease = [f"--force-with-lease={ref}:{only_from}"]
        self._over_network("push", "--porcelain", "--no-thin", *lease, "origin", f"{commit}:{ref}")
        self._pushed_refs.add(ref)

    def merge(self, base: str, ours: str, theirs: str) -> str | None:
        """A three-way merge of one file, or None on a conflict."""
        with TemporaryDirectory(dir=self._directory) as directory:
            sides = [Path(directory, name) for name in ("ours", "base", "theirs")]
            for side, text in zip(sides, (ours, base, theirs), strict=True):
                side.write_bytes(encoded(text))
            try:
                return decoded(self.git("merge-file", "--stdout", *map(str, sides)))
            except GitAbandoned:
                self._halt.check()
                raise
            except GitFailed:  # the status counts conflicts, or says that a side is binary
                return None

    def _grace(self) -> Callable[[], bool]:
        """Says when to give up on one call: some seconds after a stop, and sooner after a hang."""
        deadline = math.inf

        def is_over() -> bool:
            nonlocal deadline
            try:
                self._halt.check()
            except (Stopped, HandedOver):
                seconds = GRACE_SECONDS / 3 if self._has_hung else GRACE_SECONDS
                deadline = min(deadline, time.monotonic() + seconds)
            if time.monotonic() < deadline:
                return False
            self._has_hung = True
            return True

        return is_over

    def _over_network(self, *arguments: str, stdin: bytes = b"") -> bytes:
        def attempt() -> bytes:
            try:
                return self.git(*arguments, stdin=stdin)
            except GitFailed as error:
                if isinstance(error, GitAbandoned) and self._has_hung:
                    raise  # the run was stopped, so there is no second attempt
                _raise_if_final(error, pushing=is_push)
                if "could not read Username" in error.stderr or "Authentication" in error.stderr:
                    self._token(True)
                raise RemoteUnreachable(str(error)) from error

        is_push = arguments[0] == "push"
        is_landing = any(argument.startswith("--force-with-lease") for argument in arguments)
        # A stopped run needs nothing more fetched or landed, but what it paid for must be saved.
        sleep = time.sleep if is_push and not is_landing else self._halt.sleep
        retry = Retry(
            first_pause=self._retry_seconds,
            attempts=NETWORK_ATTEMPTS,
            errors=(RemoteUnreachable,),
            sleep=sleep,
        )
        try:
            return retry(attempt)
        except GitAbandoned as error:
            if not is_push:
                self._halt.check()
            raise RemoteUnreachable(str(error)) from error


def _raise_if_final(error: GitFailed, pushing: bool) -> None:
    said = error.stdout + error.stderr
    if "[rejected]" in said or (pushing and "cannot lock ref" in said and "expected" in said):
        raise RefMoved("Someone else pushed to the branch first.") from error
    if "[remote rejected]" in said or (pushing and "error: 403" in said):
        remote = [line[7:] for line in error.stderr.splitlines() if line.startswith("remote:")]
        verdict = error.stdout.partition("[remote rejected]")[2].partition("\n")[0]
        reason = one_line(" ".join([*remote, verdict]), 500) or "403, no write access"
        raise PushRefused(f"GitHub refused the push: `{reason.replace('`', '')}`") from error
    if "couldn't find remote ref" in said or "not our ref" in said:
        raise error
