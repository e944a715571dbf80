"""Commits a run's candidates on the pull request's branch, or takes them back. Never rewrites."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.errors import SimmerError
from bot.git.clone import Change, PushRefused, RefMoved
from bot.git.commit_tree import GitTree
from bot.git.files import EntryType, Files, changed_paths, changes
from bot.github.client import Denied
from bot.pulls.branch_state import BranchState
from bot.pulls.context import CommandContext
from bot.pulls.hunks import laid_over, taken_back
from bot.pulls.origin import Origin
from bot.pulls.store.commit_messages import LandingMessages, Position
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.target.boundary import OutOfBounds, check_vacant

_ATTEMPTS = 3  # while the branch moves

# Gets what would be pushed and the branch's present head, and raises to prevent the push.
LastCheck = Callable[[GitTree, GitTree], None]


class NotLanded(SimmerError):
    """A normal outcome: the reply gives the cause, and the patch from `start` to `goal`."""

    def __init__(self, cause: str, start: Files, goal: Files) -> None:
        super().__init__(cause)
        self.start = start
        self.goal = goal


class _Conflict(SimmerError):
    pass


@dataclass(frozen=True)
class _Step:
    """One commit: the change from `before` to `after`, merged into what the branch has."""

    before: Files
    after: Files
    message: str


class Lander:
    def __init__(
        self, context: CommandContext, run: Run, origin: Origin, check: LastCheck | None = None
    ) -> None:
        self._check = check
        self._clone = context.clone
        self._api = context.api
        self._run = run
        self._origin = origin
        self._messages = LandingMessages(run, origin)

    def move_to(self, goal: Position) -> tuple[str, ...]:
        """The new commits; none if the target is there already."""
        return self._land(lambda branch: self._steps_to(branch, goal))

    def undo(self) -> tuple[str, ...]:
        """Reverts the last landing's commits, which lack what the author had done already."""

        def revert(branch: BranchState) -> list[_Step]:
            landing = branch.last_landing
            if not landing or landing[0].is_undo:
                return []
            last = landing[0]
            ends = (last.commit, branch.parent_of(landing[-1].commit))
            landed, before = (GitTree(self._clone.git, end).texts(branch.paths) for end in ends)
            new, old = branch.files_at(last.position), branch.files_at(last.came_from)
            redone = taken_back(new, old, before, self._clone.git.merge)
            restores = any(mark.reverts for mark in branch.marks[len(landing) :][:1])
            if redone != landed and not restores:  # a squash put others' work in them
                landed, before = new, old
            message = self._messages.landing(last.came_from, last.position, is_undo=True)
            return [_Step(landed, before, message)]

        return self._land(revert)

    def take_back(self, candidate: Candidate) -> tuple[str, ...]:
        """Reverts one candidate's change, and keeps those that came after it."""

        def revert(branch: BranchState) -> list[_Step]:
            message = self._messages.revert(candidate, branch.position)
            before, after = candidate.files, branch.files_at(candidate.parent)
            if (merged := self._without(candidate, branch.texts, branch)) is not None:
                before, after = branch.texts, merged
            return [_Step(before, after, message)]

        return self._land(revert)

    def _without(self, candidate: Candidate, files: Files, branch: BranchState) -> Files | None:
        before = branch.files_at(candidate.parent)
        return taken_back(before, candidate.files, files, self._clone.git.merge)

    def _steps_to(self, branch: BranchState, goal: Position) -> list[_Step]:
        """Each kept iteration on the way, if the goal descends from the start; else one jump."""
        start = branch.position
        if branch.reverted and not branch.matches(start):
            left = branch.files_at(start)
            for name in branch.reverted:
                left = self._without(self._run.candidate(name), left, branch) or left
            message = self._messages.landing(goal, start)
            return [_Step(left, branch.files_at(goal), message)]
        line = [None, *(one.id for one in self._run.lineage(self._run.candidate(goal)))]
        if start == goal and not branch.matches(goal):  # part of it may have been taken back
            stops = [start := branch.start, goal]
        else:
            stops = line[line.index(start) :] if start in line else [start, goal]
        versions = [branch.files_at(stop) for stop in stops]
        return [
            _Step(before, after, self._messages.landing(stop, start))
            for before, after, stop in zip(versions, versions[1:], stops[1:], strict=False)
        ]

    def _land(self, plan: Callable[[BranchState], list[_Step]]) -> tuple[str, ...]:
        for _ in range(_ATTEMPTS):
            branch = BranchState(self._clone, self._run, self._origin)
            steps = plan(branch)
            try:
                return self._publish(branch.head.commit, self._replay(branch, steps))
            except RefMoved:
                cause = "The branch kept moving while Simmer tried to push to it."
            except (PushRefused, _Conflict) as error:
                cause = str(error)
                break
        raise NotLanded(cause, steps[0].before, steps[-1].after)

    def _replay(self, branch: BranchState, steps: Sequence[_Step]) -> list[Change]:
        present: Files = branch.texts
        base = GitTree(self._clone.git, self._origin.base).within(*self._run.brief.target.paths)
        replayed = []
        for step in steps:
            merged = self._merge(branch, step, present)
            if edits := changes(present, merged):
                restored = base.executable(edits.keys() - branch.texts.keys())
                replayed.append(
                    Change(step.message, edits, branch.target.executable(edits) | restored)
                )
            present = merged
        return replayed

    def _merge(self, branch: BranchState, step: _Step, present: Files) -> Files:
        merged, conflicts = laid_over(step.before, step.after, present, self._clone.git.merge)
        for path in changed_paths(step.before, step.after):
            is_irregular = branch.target.kinds.get(path, EntryType.FILE) is not EntryType.FILE
            is_added = path in step.after and path not in present
            if is_irregular or (is_added and _is_obstructed(branch.head, path)):
                raise _Conflict(f"Something other than a regular file is now at `{path}`.")
            if path in conflicts:
                raise _Conflict(
                    f"`{path}` has changed on the branch, and the two changes conflict."
                )
        return merged

    def _publish(self, head: str, replayed: Sequence[Change]) -> tuple[str, ...]:
        clone = self._clone
        if not replayed:
            return ()
        needs_signatures = self._api.may_require_signatures(clone.pull.base.ref)
        commits = [head]
        for change in replayed:
            commits.append(clone.git.commit(commits[-1], change, clone.author))
        if self._check:
            self._check(GitTree(clone.git, commits[-1]), GitTree(clone.git, head))
        if needs_signatures:
            return self._through_the_api(head, replayed)
        try:
            clone.git.push(commits[-1], clone.head_ref, only_from=head)
        except PushRefused as error:
            if "signature" not in str(error).lower():
                raise
            return self._through_the_api(head, replayed)
        return tuple(commits[1:])

    def _through_the_api(self, head: str, replayed: Sequence[Change]) -> tuple[str, ...]:
        """GitHub signs the commits that a bot makes this way."""
        api, commits = self._api, [head]
        tree = self._clone.git.git("rev-parse", f"{head}^{{tree}}").decode().strip()
        try:
            for change in replayed:
                blobs = {
                    path: (change.mode(path), None if content is None else api.create_blob(content))
                    for path, content in change.files.items()
                }
                tree = api.create_tree(tree, blobs)
                commits.append(api.create_commit(change.message, tree, commits[-1]))
            # The API would also advance a branch that was rewound, so look once more.
            if self._clone.git.fetch(self._clone.head_ref) != [head]:
                raise RefMoved("Someone else pushed to the branch first.")
            api.advance_branch(self._clone.pull.head.ref, commits[-1])
        except Denied as error:
            failure = RefMoved if "fast forward" in str(error) else PushRefused
            raise failure(str(error)) from error
        return tuple(commits[1:])


def _is_obstructed(head: GitTree, path: str) -> bool:
    try:
        check_vacant(head, path)
    except OutOfBounds:
        return True
    return False
