"""Writes the run branch: one commit per iteration, from which any process can pick the run up."""

import logging
from dataclasses import replace
from pathlib import PurePosixPath

from bot.errors import Refusal
from bot.git.clone import Change, PushRefused, RemoteUnreachable
from bot.git.commit_tree import GitTree
from bot.git.files import EntryType, changes
from bot.pulls.origin import STORED_ORIGIN, Origin
from bot.pulls.pull_clone import PullClone
from bot.pulls.render.links import RunLinks
from bot.pulls.store.commit_messages import choice_message, closing_message, iteration_message
from bot.pulls.store.run_reader import StoredRun
from bot.report.records import record_path, records, shown_candidate
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.stored.format import run_json
from bot.target.protection import is_record

log = logging.getLogger(__name__)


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


class RunBranch:
    """Not thread-safe."""

    def __init__(
        self, clone: PullClone, run: Run, origin: Origin, stored: StoredRun | None
    ) -> None:
        self._clone = clone
        self._stored = stored
        self.origin = origin
        self._hidden_ref = f"refs/simmer/{origin.name}"
        # On a branch of this repository, a fork's code could start workflows that hold secrets.
        is_hidden = clone.pull.is_fork or not run.options.run_branch
        first = self._hidden_ref if is_hidden else f"refs/heads/simmer-{origin.name}"
        self.ref = stored.ref if stored else first
        self.problem: str | None = None  # why the remote lacks the latest commit
        self._commits = dict(origin.commits)
        self._tip = stored.tip if stored else origin.base
        self._base = GitTree(clone.git, origin.base)
        self._stale = [] if stored else _records_in(clone.head, run.options.output_dir)
        self._files = run.candidate(shown_candidate(stored.run).id).files if stored else None
        self._records: dict[str, bytes] = {}
        self._pushed = dict(self._commits)

    @property
    def links(self) -> RunLinks:
        return RunLinks(self._clone.web_url, self.ref, self.origin, self._pushed)

    def add_iteration(self, run: Run) -> None:
        self._commit(run, iteration_message(run))
        self._commits[len(run.iterations) - 1] = self._tip
        self._push()

    def close(self, run: Run) -> None:
        self._commit(run, closing_message(run))
        self._push()

    def remember_choice(self, chosen: Candidate) -> None:
        """For an `apply` that made no commit on the pull request's branch to tell of it."""
        assert self._stored is not None
        run = self._stored.run
        origin = STORED_ORIGIN.dump_python(replace(self.origin, choice=chosen.id), mode="json")
        files = {record_path(run, "run.json"): run_json(run, origin).encode()}
        change = Change(choice_message(run, chosen), files)
        self._tip = self._clone.git.commit(self._tip, change, self._clone.author)
        self._push()

    def _commit(self, run: Run, message: str) -> None:
        origin = STORED_ORIGIN.dump_python(replace(self.origin, commits=self._commits), mode="json")
        files, target, written = shown_candidate(run).files, run.brief.target, records(run, origin)
        edits = {} if target.kind == "pasted" else changes(self._files or run.original, files)
        news = {path: data for path, data in written.items() if self._records.get(path) != data}
        executable = self._base.within(*target.paths).executable(edits)
        change = Change(message, {**dict.fromkeys(self._stale), **edits, **news}, executable)
        self._tip = self._clone.git.commit(self._tip, change, self._clone.author)
        self._files, self._records, self._stale = files, written, []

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
            self.problem, self._pushed = None, dict(self._commits)

    def _push_with_history(self) -> None:
        git = self._clone.git
        try:
            git.push(self._tip, self.ref)
        except PushRefused as error:
            if "shallow update" not in str(error):
                raise
            # The author force-pushed, so no ref on the remote leads to our first commit's parents.
            git.fetch(self._base.commit, depth=self._clone.history_depth)
            git.push(self._tip, self.ref)
