"""Moves the target on the pull request's branch from one iteration to another. Never forces."""

from collections.abc import Sequence
from functools import cached_property

from bot.errors import SimmerError
from bot.git.clone import Change, GitTree, PushRefused, RefMoved
from bot.git.files import EntryType, Files, changes
from bot.github.client import Denied
from bot.pulls.commits import Mark, Position, landing_message, read_mark
from bot.pulls.desk import Desk
from bot.run.artifact import Artifact
from bot.run.state import Run
from bot.target.boundary import OutOfBounds, check_vacant

RACES = 3


class NotLanded(SimmerError):
    """A normal outcome: the reply gives the cause, and the patch from `start` to `goal`."""

    def __init__(self, cause: str, start: Files, goal: Files) -> None:
        super().__init__(cause)
        self.start = start
        self.goal = goal


class _Conflict(SimmerError):
    pass


def fetch_marks(desk: Desk) -> tuple[GitTree, list[Mark]]:
    """The branch's present head, and Simmer's commits on it, newest first."""
    (head,) = desk.clone.fetch(desk.head_ref, depth=desk.history_depth)
    found = (read_mark(*entry, desk.pull.number) for entry in desk.clone.messages(head))
    return desk.clone.tree(head), [mark for mark in found if mark]


class BranchState:
    """Where one run's target stands on the pull request's branch right now."""

    def __init__(self, desk: Desk, run: Run, artifact: Artifact) -> None:
        assert run.origin is not None
        self._run = run
        self._artifact = artifact
        self.marks: list[Mark] = []
        (commit,) = desk.clone.fetch(desk.head_ref)
        self.head = desk.clone.tree(commit)
        if commit != run.origin.base:
            self.head, marks = fetch_marks(desk)
            # A reopened pull request numbers its runs anew, so what precedes this run is not its.
            later = {sha for sha, _ in desk.clone.messages(self.head.commit, f"^{run.origin.base}")}
            self.marks = [
                mark
                for mark in marks
                if mark.run == run.origin.number
                and mark.commit in later
                and {mark.position, mark.came_from} <= {None, *artifact.candidates}
            ]
        paths = {path for files in artifact.candidates.values() for path in files}
        self.target = self.head.within(*paths)
        self.contents = self.target.read(paths)

    def files_at(self, position: Position) -> Files:
        return self._artifact.original if position is None else self._artifact.candidates[position]

    def matches(self, position: Position) -> bool:
        return self.contents == {p: text.encode() for p, text in self.files_at(position).items()}

    @cached_property
    def position(self) -> Position:
        """The trailers tell, unless the files show otherwise, as after a squash or a revert."""
        start = None if self._run.brief.target.kind == "seedless" else 0
        marked = self.marks[0].position if self.marks else start
        return next(filter(self.matches, (marked, start, *self._artifact.candidates)), marked)


class Lander:
    def __init__(self, desk: Desk, run: Run, artifact: Artifact) -> None:
        self._desk = desk
        self._run = run
        self._artifact = artifact

    def move_to(self, goal: Position, is_undo: bool = False) -> tuple[str, ...]:
        """The new commits; none if the target is there already."""
        for _ in range(RACES):
            here = BranchState(self._desk, self._run, self._artifact)
            steps = [goal] if is_undo else self._steps(here.position, goal)
            try:
                return self._publish(here.head.commit, self._replay(here, steps, is_undo))
            except RefMoved:
                cause = "The branch kept moving while Simmer tried to push to it."
            except (PushRefused, _Conflict) as error:
                cause = str(error)
                break
        raise NotLanded(cause, here.files_at(here.position), here.files_at(goal))

    def _steps(self, start: Position, goal: Position) -> list[Position]:
        """Each kept iteration on the way, if the goal descends from the start; else one jump."""
        steps: list[Position] = []
        position = goal
        while position != start:
            if position is None:
                return [goal]
            steps.append(position)
            position = self._run.iterations[position].parent
        return steps[::-1]

    def _replay(self, here: BranchState, steps: Sequence[Position], is_undo: bool) -> list[Change]:
        contents: dict[str, bytes | None] = dict(here.contents)
        was_executable = self._desk.clone.tree(self._base).within(*self._run.brief.target.paths)
        replayed, before = [], here.files_at(here.position)
        for step in steps:
            after = here.files_at(step)
            merged = {
                path: self._merge(here, path, before.get(path), contents.get(path), new)
                for path, new in changes(before, after).items()
            }
            edits = {path: new for path, new in merged.items() if new != contents.get(path)}
            if edits:
                restored = was_executable.executable(edits.keys() - here.contents.keys())
                message = landing_message(self._run, step, here.position, is_undo)
                replayed.append(Change(message, edits, here.target.executable(edits) | restored))
            contents |= edits
            before = after
        return replayed

    def _merge(
        self, here: BranchState, path: str, old: str | None, theirs: bytes | None, new: bytes | None
    ) -> bytes | None:
        base = None if old is None else old.encode()
        if here.target.kinds.get(path, EntryType.FILE) is not EntryType.FILE or (
            new is not None and theirs is None and _is_obstructed(here.head, path)
        ):
            raise _Conflict(f"Something other than a regular file is now at `{path}`.")
        if theirs in (base, new):
            return new
        merged = None
        if base is not None and theirs is not None and new is not None:
            merged = self._desk.clone.merge(base, theirs, new)
        if merged is None:
            raise _Conflict(f"`{path}` has changed on the branch, and the two changes conflict.")
        return merged

    def _publish(self, head: str, replayed: Sequence[Change]) -> tuple[str, ...]:
        desk = self._desk
        if not replayed:
            return ()
        if desk.api.may_require_signatures(desk.pull.base.ref):
            return self._through_the_api(head, replayed)
        commits = [head]
        for change in replayed:
            commits.append(desk.clone.commit(commits[-1], change, desk.author))
        try:
            desk.clone.push(commits[-1], desk.head_ref)
        except PushRefused as error:
            if "signature" not in str(error).lower():
                raise
            return self._through_the_api(head, replayed)
        return tuple(commits[1:])

    def _through_the_api(self, head: str, replayed: Sequence[Change]) -> tuple[str, ...]:
        """GitHub signs the commits that a bot makes this way."""
        api, commits = self._desk.api, [head]
        tree = self._desk.clone.git("rev-parse", f"{head}^{{tree}}").decode().strip()
        try:
            for change in replayed:
                blobs = {
                    path: (change.mode(path), None if content is None else api.create_blob(content))
                    for path, content in change.files.items()
                }
                tree = api.create_tree(tree, blobs)
                commits.append(api.create_commit(change.message, tree, commits[-1]))
            api.advance_branch(self._desk.pull.head.ref, commits[-1])
        except Denied as error:
            failure = RefMoved if "fast forward" in str(error) else PushRefused
            raise failure(str(error)) from error
        return tuple(commits[1:])

    @property
    def _base(self) -> str:
        assert self._run.origin is not None
        return self._run.origin.base


def _is_obstructed(head: GitTree, path: str) -> bool:
    try:
        check_vacant(head, path)
    except OutOfBounds:
        return True
    return False
