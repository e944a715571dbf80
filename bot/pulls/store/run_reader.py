"""Reads a run back from its branch. What is there is data: nothing in it is run or trusted."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from bot import limits
from bot.errors import Refusal
from bot.git.clone import Clone
from bot.git.commit_tree import GitTree
from bot.git.files import Files, as_text
from bot.pulls.pull_clone import PullClone
from bot.pulls.store.commit_messages import records_directory
from bot.report.records import candidate_path, evidence_path, rivals_path
from bot.run.candidate import Iteration, digest
from bot.run.state import Run
from bot.stored.format import parse_rivals, parse_run, with_evidence, with_files
from bot.target.boundary import Boundary, OutOfBounds, open_boundary

_RECORD_BYTES = 50 * limits.MB


@dataclass(frozen=True)
class StoredRun:
    run: Run  # as it was written, and without files
    ref: str
    tip: str

    @property
    def number(self) -> int:
        assert self.run.origin is not None
        return self.run.origin.number


def run_refs(clone: Clone, pull: int) -> list[tuple[int, str]]:
    """Each run's number and ref, by number. A hidden ref comes after a branch of the same run."""
    listed = clone.remote_refs(f"refs/heads/simmer-pr{pull}-run*", f"refs/simmer/pr{pull}-run*")
    pattern = re.compile(rf"refs/(?:heads/simmer-|simmer/)pr{pull}-run([0-9]+)")
    return sorted((int(match[1]), ref) for ref in listed if (match := pattern.fullmatch(ref)))


def find_run(clone: PullClone, number: int | None) -> StoredRun:
    """The run of that number, or the latest."""
    refs = dict(run_refs(clone.git, clone.pull.number))
    number = number or max(refs, default=0)
    if number not in refs:
        raise Refusal(
            "There is no such run on this pull request, or it could not be saved. "
            "Start one with `/simmer`."
        )
    return read_run(clone, number, refs[number])


def read_run(clone: PullClone, number: int, ref: str) -> StoredRun:
    (tip,) = clone.git.fetch(ref)
    directory = records_directory(clone.git.messages("-1", tip)[0][1])
    path = str(PurePosixPath(directory or ".", "run.json"))
    data = directory and GitTree(clone.git, tip).within(path).read([path], _RECORD_BYTES).get(path)
    if not data:
        raise _changed_by_hand(ref)
    run = parse_run(data)
    origin = run.origin
    if (
        not origin
        or not run.iterations
        or (origin.pull, origin.number) != (clone.pull.number, number)
    ):
        raise _changed_by_hand(ref)
    commits = {len(run.iterations) - 1: tip} | origin.commits
    ids = [origin.base, *(commits.get(it.n, "") for it in run.iterations)]
    if not all(re.fullmatch(r"[0-9a-f]{40,64}", commit) for commit in ids):
        raise _changed_by_hand(ref)
    return StoredRun(replace(run, origin=replace(origin, commits=commits)), ref, tip)


def load_files(git: Clone, run: Run, ref: str) -> tuple[Run, Boundary]:
    """`run` must carry trusted options by now: each candidate is held to them."""
    assert run.origin is not None
    commits, target = run.origin.commits, run.brief.target
    git.fetch(run.origin.base, *commits.values())
    pasted = _files_in(GitTree(git, commits[0]), run, run.iterations[0])[run.seed.id]
    text = pasted.get(target.paths[0], "") if target.kind == "pasted" else ""
    boundary = open_boundary(target, run.options, GitTree(git, run.origin.base), text)
    run = replace(run, original=boundary.original)
    for iteration in run.iterations:
        written = _files_in(GitTree(git, commits[iteration.n]), run, iteration)
        for one in iteration.candidates:
            if not one.digest:
                run = run.updating(replace(one, files=run.candidate(one.parent).files))
                continue
            loaded = with_files(one, run.original, written.get(one.id, {}))
            if digest(loaded.files) != one.digest:
                raise _changed_by_hand(ref)
            _check_allowed(boundary, loaded.files, one.id)
            run = run.updating(loaded)
    return run, boundary


def load_evidence(git: Clone, run: Run, tip: str) -> Run:
    """Each test's and case's result. A later step may add to them, so the tip has the latest."""
    numbers = {evidence_path(run, iteration.n): iteration.n for iteration in run.iterations}
    found = GitTree(git, tip).within(*numbers).read(numbers, _RECORD_BYTES)
    return with_evidence(run, {numbers[path]: data for path, data in found.items()})


def _files_in(commit: GitTree, run: Run, iteration: Iteration) -> dict[str, dict[str, str]]:
    """What each of an iteration's candidates changed."""
    leader, target = iteration.leader, run.brief.target
    stored_at = {path: path for path in leader.changed}
    if target.kind == "pasted":
        stored_at = {candidate_path(run, iteration.n): target.paths[0]}
    found = commit.within(*stored_at).read(stored_at) if stored_at else {}
    files = {leader.id: {stored_at[path]: as_text(path, data) for path, data in found.items()}}
    if any(rival.digest for rival in iteration.rivals):
        path = rivals_path(run, iteration.n)
        files |= parse_rivals(commit.within(path).read([path], _RECORD_BYTES).get(path, b"{}"))
    return files


def _check_allowed(boundary: Boundary, files: Files, name: str) -> None:
    try:
        boundary.check_whole(files)
    except OutOfBounds as error:
        raise Refusal(
            f"Under today's config, iteration {name} is not allowed: {error}. "
            "Start a new run with `/simmer`."
        ) from error


def _changed_by_hand(ref: str) -> Refusal:
    return Refusal(
        f"`{ref.removeprefix('refs/heads/')}` was changed by hand, so its scores no longer "
        "describe its files. Start a new run with `/simmer`."
    )
