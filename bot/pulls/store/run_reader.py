"""Reads a run back from its branch."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pydantic import ValidationError

from bot import limits
from bot.errors import Refusal
from bot.git.clone import Clone
from bot.git.commit_tree import GitTree
from bot.git.files import Files, as_text
from bot.pulls.origin import STORED_ORIGIN, Origin
from bot.pulls.pull_clone import PullClone
from bot.pulls.store.commit_messages import records_directory
from bot.report.records import candidate_path, evidence_path, rivals_path
from bot.run.candidate import CandidateId, Iteration
from bot.run.state import Run
from bot.stored.format import parse_rivals, parse_run

START_ANEW = "Start a new run with `/simmer`."

_RECORD_BYTES = 50 * limits.MB


@dataclass(frozen=True)
class StoredRun:
    run: Run  # as it was written, and without files
    origin: Origin
    ref: str
    tip: str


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
        raise _refused(ref)
    run, stored = parse_run(data)
    try:
        origin = STORED_ORIGIN.validate_python(stored)
    except ValidationError as error:
        raise _refused(ref) from error
    commits = {len(run.iterations) - 1: tip} | origin.commits
    ids = [origin.base, *(commits.get(it.n, "") for it in run.iterations)]
    if (
        not run.find(origin.choice or run.head_id)
        or (origin.pull, origin.number) != (clone.pull.number, number)
        or not all(re.fullmatch(r"[0-9a-f]{40,64}", commit) for commit in ids)
    ):
        raise _refused(ref)
    return StoredRun(run, replace(origin, commits=commits), ref, tip)


def read_changes(git: Clone, stored: StoredRun) -> dict[CandidateId, Files]:
    run, commits = stored.run, stored.origin.commits
    git.fetch(stored.origin.base, *commits.values())
    found = (_files_in(GitTree(git, commits[it.n]), run, it) for it in run.iterations)
    return {name: files for of_iteration in found for name, files in of_iteration.items()}


def read_evidence(git: Clone, stored: StoredRun) -> dict[int, bytes]:
    """A later step may add to an iteration's evidence, so the tip has the latest."""
    numbers = {evidence_path(stored.run, it.n): it.n for it in stored.run.iterations}
    found = GitTree(git, stored.tip).within(*numbers).read(numbers, _RECORD_BYTES)
    return {numbers[path]: data for path, data in found.items()}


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


def changed_by_hand(ref: str) -> str:
    name = ref.removeprefix("refs/heads/")
    return f"`{name}` was changed by hand, so its scores no longer describe its files."


def _refused(ref: str) -> Refusal:
    return Refusal(f"{changed_by_hand(ref)} {START_ANEW}")
