"""Which of a run's candidates the pull request's branch has right now."""

from dataclasses import replace
from itertools import takewhile

from bot.cached import cached_property
from bot.git.commit_tree import GitTree
from bot.git.files import Files, changed_paths, decoded
from bot.pulls.hunks import hunks
from bot.pulls.origin import Origin
from bot.pulls.pull_clone import PullClone
from bot.pulls.store.commit_messages import LandingMark, Position, read_mark
from bot.run.candidate import Candidate, CandidateId
from bot.run.state import Run


def fetch_marks(clone: PullClone) -> tuple[GitTree, list[LandingMark]]:
    """The branch's present head, and Simmer's commits on it, newest first."""
    (head,) = clone.git.fetch(clone.head_ref, depth=clone.history_depth)
    found = (read_mark(*entry, clone.pull.number) for entry in clone.git.messages(head))
    return GitTree(clone.git, head), [mark for mark in found if mark]


class BranchState:
    def __init__(self, clone: PullClone, run: Run, origin: Origin) -> None:
        self._git = clone.git
        self._run = run
        self._began = origin.head
        self.start = None if run.brief.target.kind == "seedless" else run.seed.id
        self.marks: list[LandingMark] = []  # this run's, newest first
        (commit,) = clone.git.fetch(clone.head_ref)
        self.head = GitTree(clone.git, commit)
        if commit != origin.base:
            self.head, marks = fetch_marks(clone)
            # A reopened pull request numbers its runs anew, so what precedes this run is not its.
            later = {sha for sha, _ in clone.git.messages(self.head.commit, f"^{origin.base}")}
            own = (m for m in marks if m.run == origin.number and m.commit in later)
            self.marks = [found for mark in own if (found := self._resolved(mark))]
        self.paths = {path for one in run.candidates for path in one.files}
        self.target = self.head.within(*self.paths)
        self.texts = {path: decoded(it) for path, it in self.target.read(self.paths).items()}

    @property
    def reverted(self) -> list[CandidateId]:
        """Those whose changes were taken back one by one since the last landing, in that order."""
        undos = takewhile(lambda mark: mark.is_undo, self.marks)
        return [one.id for mark in undos if (one := self._run.find(mark.reverts))][::-1]

    def files_at(self, position: Position) -> Files:
        return self._run.original if position is None else self._run.candidate(position).files

    def matches(self, position: Position) -> bool:
        return self.texts == self.files_at(position)

    @cached_property
    def position(self) -> Position:
        """The trailers tell, unless the files show otherwise, as after a squash or a revert."""
        marked = self.marks[0].position if self.marks else self.start
        known = (marked, self.start, *(one.id for one in self._run.candidates))
        for position in known:
            if self.matches(position):
                return position
        ancestors = self._run.lineage(self._run.candidate(marked))[:-1] if marked else []
        left = (mark.came_from for mark in reversed(self.marks))
        earlier = dict.fromkeys([self.start, *(one.id for one in ancestors), *left])
        standing = next((to for to in earlier if self._has_change(marked, to)), marked)
        unmarked = (to for to in self._beyond(standing) if self._has_change(standing, to))
        return min([standing, *unmarked], key=self._distance)

    @property
    def line(self) -> list[Candidate]:
        """From the seed down to the position."""
        return self._run.lineage(self._run.candidate(self.position)) if self.position else []

    @property
    def is_in_doubt(self) -> bool:
        """Whether edits by hand hide if a later change is there, with no trailer to tell."""
        if self.marks or self.matches(position := self.position):
            return False
        kept = (name for name in self._beyond(position) if self._run.candidate(name).kept)
        return not all(self._has_change(name, position) for name in kept)

    @property
    def has_moved(self) -> bool:
        """Whether anything landed or was taken back since the run's last command began."""
        run, began = self._run, self._began
        if (self.position or run.seed.id) != run.baseline_id:
            return True
        if not began:
            return False
        history = [sha for sha, _ in self._git.messages(self.head.commit)] if self.marks else []
        since = history[: history.index(began)] if began in history else history
        # A new file's first draft lands whatever happens, and says nothing of the later ones.
        return any(
            mark.commit in since and (mark.came_from, mark.position) != (None, run.seed.id)
            for mark in self.marks
        )

    @property
    def last_landing(self) -> list[LandingMark]:
        """The commits that the latest landing made in one push, newest first."""
        landing = self.marks[:1]
        for mark in self.marks[1:]:
            is_same = (mark.came_from, mark.is_undo) == (landing[0].came_from, False)
            if not is_same or self.parent_of(landing[-1].commit) != mark.commit:
                break
            landing.append(mark)
        return landing

    def parent_of(self, commit: str) -> str:
        return self._git.git("rev-parse", f"{commit}^").decode().strip()

    def _beyond(self, position: Position) -> list[CandidateId]:
        """The candidates that descend from it."""
        run = self._run
        return [
            one.id
            for one in run.candidates
            if one.digest and position in (None, *(each.id for each in run.lineage(one)[:-1]))
        ]

    def _distance(self, position: Position) -> int:
        """In lines, from the branch."""
        files, texts = self.files_at(position), self.texts
        pairs = ((files.get(p, ""), texts.get(p, "")) for p in changed_paths(files, texts))
        return sum(len(hunk.old) + len(hunk.new) for pair in pairs for hunk in hunks(*pair))

    def _has_change(self, start: Position, to: Position) -> bool:
        """Whether going from one to the other would change nothing on the branch."""
        before, after = self.files_at(start), self.files_at(to)
        for path in changed_paths(before, after):
            present = self.texts.get(path)
            if path not in after or path not in before or present is None:
                if (present is None) != (path not in after):
                    return False
            elif self._git.merge(before[path], present, after[path]) != present:
                return False
        return True

    def _resolved(self, mark: LandingMark) -> LandingMark | None:
        """A trailer may give an iteration's number for its leader's id."""
        position, came_from = self._run.find(mark.position), self._run.find(mark.came_from)
        if (mark.position and not position) or (mark.came_from and not came_from):
            return None
        return replace(
            mark,
            position=position.id if position else None,
            came_from=came_from.id if came_from else None,
        )
