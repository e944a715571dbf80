"""Reads a run back from its branch."""

import re
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from pydantic import ValidationError

from bot import limits
from bot.config.schema import Options
from bot.errors import Refusal
from bot.git.commit_tree import GitTree
from bot.git.files import Files, Tree, as_text
from bot.pulls.origin import STORED_ORIGIN, Origin
from bot.pulls.pull_clone import PullClone
from bot.pulls.store.commit_messages import records_directory
from bot.report.records import candidate_path, evidence_path, rivals_path
from bot.run.candidate import CandidateId, Iteration
from bot.run.state import Run
from bot.stored.format import parse_rivals, parse_run

_RECORD_BYTES = 50 * limits.MB


class StoredRun:
    """The run of that number, or the latest: all of `Records` that its own branch can tell."""

    start_anew = "Start a new run with `/simmer`."

    def __init__(self, clone: PullClone, number: int | None = None) -> None:
        number = number or clone.latest_run
        if number not in clone.runs:
            raise Refusal(
                "There is no such run on this pull request, or it could not be saved. "
                "Start one with `/simmer`."
            )
        self._git = clone.git
        self.ref = clone.runs[number]
        name = self.ref.removeprefix("refs/heads/")
        self.damage = f"`{name}` was changed by hand, so its scores no longer describe its files."
        (self.tip,) = clone.git.fetch(self.ref)
        self.run, self.origin = self._read_record(clone.pull.number, number)
        self.changes = cache(self._read_changes)

    def tree(self, options: Options) -> Tree:
        return GitTree(self._git, self.origin.base)

    def evidence(self) -> dict[int, bytes]:
        """A later step may add to an iteration's evidence, so the tip has the latest."""
        numbers = {evidence_path(self.run, it.n): it.n for it in self.run.iterations}
        found = GitTree(self._git, self.tip).within(*numbers).read(numbers, _RECORD_BYTES)
        return {numbers[path]: data for path, data in found.items()}

    def _read_changes(self) -> dict[CandidateId, Files]:
        git, run, commits = self._git, self.run, self.origin.commits
        git.fetch(self.origin.base, *commits.values())
        found = (_files_in(GitTree(git, commits[it.n]), run, it) for it in run.iterations)
        return {name: files for of_iteration in found for name, files in of_iteration.items()}

    def _read_record(self, pull: int, number: int) -> tuple[Run, Origin]:
        git, tip = self._git, self.tip
        damaged = Refusal(f"{self.damage} {self.start_anew}")
        directory = records_directory(git.messages("-1", tip)[0][1])
        path = str(PurePosixPath(directory or ".", "run.json"))
        data = directory and GitTree(git, tip).within(path).read([path], _RECORD_BYTES).get(path)
        if not data:
            raise damaged
        run, stored = parse_run(data)
        try:
            origin = STORED_ORIGIN.validate_python(stored)
        except ValidationError as error:
            raise damaged from error
        commits = {len(run.iterations) - 1: tip} | origin.commits
        ids = [origin.base, *(commits.get(it.n, "") for it in run.iterations)]
        if (
            not run.find(origin.choice or run.head_id)
            or (origin.pull, origin.number) != (pull, number)
            or not all(re.fullmatch(r"[0-9a-f]{40,64}", commit) for commit in ids)
        ):
            raise damaged
        return run, replace(origin, commits=commits)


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
