"""The run branch: one commit per iteration, from which any process can pick the run up."""

import logging
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot import limits
from bot.errors import Refusal
from bot.git.clone import Change, Clone, GitTree, PushRefused, RemoteUnreachable
from bot.git.files import EntryType, Files, as_text, changes
from bot.pulls.commits import closing_message, iteration_message, records_directory
from bot.pulls.desk import Desk
from bot.report.records import candidate_path, records
from bot.run.artifact import Artifact, digest, open_artifact
from bot.run.state import Run, parse_run
from bot.target.boundary import OutOfBounds
from bot.target.protection import is_record

log = logging.getLogger(__name__)

_RECORD_BYTES = 50 * limits.MB


def run_refs(clone: Clone, pull: int) -> list[tuple[int, str]]:
    """Each run's number and ref, by number. A hidden ref comes after a branch of the same run."""
    listed = clone.remote_refs(f"refs/heads/simmer-pr{pull}-run*", f"refs/simmer/pr{pull}-run*")
    pattern = re.compile(rf"refs/(?:heads/simmer-|simmer/)pr{pull}-run([0-9]+)")
    return sorted((int(match[1]), ref) for ref in listed if (match := pattern.fullmatch(ref)))


def check_room_for_records(tree: GitTree, output_dir: str) -> None:
    directory = PurePosixPath(output_dir)
    in_the_way = [str(p) for p in (directory, *directory.parents) if str(p) in tree.kinds]
    in_the_way += [p for p in _records_in(tree, output_dir) if tree.kinds[p] is not EntryType.FILE]
    if in_the_way:
        raise Refusal(
            f"`{in_the_way[0]}` is a {tree.kinds[in_the_way[0]].value}, so Simmer cannot keep its "
            f"records in `{output_dir}`. Remove it, or set another `output_dir`."
        )


def _records_in(tree: GitTree, output_dir: str) -> list[str]:
    prefix = "" if output_dir == "." else output_dir
    return [path for path in tree.kinds if path.startswith(prefix) and is_record(path, output_dir)]


@dataclass(frozen=True)
class Stored:
    """A run as its branch holds it. It is data: nothing in it is run or trusted."""

    run: Run
    ref: str
    tip: str


def read_run(desk: Desk, number: int, ref: str) -> Stored:
    (tip,) = desk.clone.fetch(ref)
    directory = records_directory(desk.clone.messages("-1", tip)[0][1])
    path = str(PurePosixPath(directory or ".", "run.json"))
    data = directory and desk.clone.tree(tip).within(path).read([path], _RECORD_BYTES).get(path)
    if not data:
        raise _changed_by_hand(ref)
    run = parse_run(data)
    origin = run.origin
    if (
        not origin
        or not run.iterations
        or (origin.pull, origin.number) != (desk.pull.number, number)
    ):
        raise _changed_by_hand(ref)
    commits = {len(run.iterations) - 1: tip} | origin.commits
    ids = [origin.base, *(commits.get(it.n, "") for it in run.iterations)]
    if not all(re.fullmatch(r"[0-9a-f]{40,64}", commit) for commit in ids):
        raise _changed_by_hand(ref)
    return Stored(run.but(origin=origin.but(commits=commits)), ref, tip)


def read_candidates(desk: Desk, stored: Stored) -> Artifact:
    """`stored.run` must carry trusted options by now: each candidate is held to them."""
    run, clone = stored.run, desk.clone
    assert run.origin is not None
    commits, target = run.origin.commits, run.brief.target
    clone.fetch(run.origin.base, *commits.values())

    def files_of(n: int, paths: tuple[str, ...]) -> dict[str, str]:
        if target.kind == "pasted":
            path = candidate_path(run, n)
            data = clone.tree(commits[n]).within(path).read([path]).get(path, b"")
            return {target.paths[0]: as_text(path, data)}
        found = clone.tree(commits[n]).within(*paths).read(paths) if paths else {}
        return {path: as_text(path, data) for path, data in found.items()}

    pasted = files_of(0, ())[target.paths[0]] if target.kind == "pasted" else ""
    artifact = open_artifact(run.brief, clone.tree(run.origin.base), pasted)
    for iteration in run.iterations:
        files = {p: text for p, text in artifact.original.items() if p not in iteration.changed}
        files |= files_of(iteration.n, iteration.changed)
        if iteration.outcome == "missing":
            files = dict(artifact.candidates[iteration.parent or 0])
        elif iteration.digest != digest(files):
            raise _changed_by_hand(stored.ref)
        try:
            artifact.boundary.check_whole(files)
        except OutOfBounds as error:
            raise Refusal(
                f"Under today's config, iteration {iteration.n} is not allowed: {error}. "
                "Start a new run with `/simmer`."
            ) from error
        artifact.candidates[iteration.n] = dict(sorted(files.items()))
    return artifact


def _changed_by_hand(ref: str) -> Refusal:
    return Refusal(
        f"`{ref.removeprefix('refs/heads/')}` was changed by hand, so its scores no longer "
        "describe its files. Start a new run with `/simmer`."
    )


class RunBranch:
    """Writes one. Not thread-safe."""

    def __init__(self, desk: Desk, run: Run, artifact: Artifact, stored: Stored | None) -> None:
        assert run.origin is not None
        self._desk = desk
        self._hidden_ref = f"refs/simmer/{run.origin.name}"
        # On a branch of this repository, a fork's code could start workflows that hold secrets.
        first = self._hidden_ref if desk.pull.is_fork else f"refs/heads/simmer-{run.origin.name}"
        self.ref = stored.ref if stored else first
        self.problem: str | None = None  # why the remote lacks the latest commit
        self._commits = dict(run.origin.commits)
        self._tip = stored.tip if stored else run.origin.base
        self._base = desk.clone.tree(run.origin.base).within(*run.brief.target.paths)
        self._stale = [] if stored else _records_in(desk.head, run.options.output_dir)
        self._files = artifact.original
        if stored:
            is_closed = stored.tip != self._commits[len(run.iterations) - 1]
            self._files = artifact.candidates[
                run.winner.n if is_closed else len(run.iterations) - 1
            ]
        self.pushed = dict(self._commits)

    def add_iteration(self, run: Run, candidate: Files) -> None:
        self._commit(run, candidate, iteration_message(run))
        self._commits[len(run.iterations) - 1] = self._tip
        self._push()

    def close(self, run: Run, best: Files) -> None:
        self._commit(run, best, closing_message(run))
        self._push()

    def _commit(self, run: Run, candidate: Files, message: str) -> None:
        assert run.origin is not None
        run = run.but(origin=run.origin.but(commits=dict(self._commits)))
        edits = {} if run.brief.target.kind == "pasted" else changes(self._files, candidate)
        files = {**dict.fromkeys(self._stale), **edits, **records(run, candidate)}
        change = Change(message, files, self._base.executable(edits))
        self._tip = self._desk.clone.commit(self._tip, change, self._desk.author)
        self._files, self._stale = candidate, []

    def _push(self) -> None:
        try:
            self._push_with_history()
        except (PushRefused, RemoteUnreachable) as error:
            log.warning("the run was not saved to %s: %s", self.ref, error)
            self.problem = str(error)
            if isinstance(error, PushRefused) and self.ref != self._hidden_ref:
                self.ref = self._hidden_ref  # rules for branches do not reach it
                self._push()
        else:
            self.problem, self.pushed = None, dict(self._commits)

    def _push_with_history(self) -> None:
        clone = self._desk.clone
        try:
            clone.push(self._tip, self.ref)
        except PushRefused as error:
            if "shallow update" not in str(error):
                raise
            # The author force-pushed, so no ref on the remote leads to our first commit's parents.
            clone.fetch(self._base.commit, depth=self._desk.history_depth)
            clone.push(self._tip, self.ref)
