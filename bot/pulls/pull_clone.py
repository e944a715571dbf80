"""A pull request's side of git: its head, its config, and a clone to commit in."""

import re
from contextlib import suppress
from dataclasses import dataclass

from bot.cached import cached_property
from bot.config.loader import config_among, parse_config
from bot.config.schema import Config
from bot.errors import Refusal
from bot.git.clone import Author, Clone
from bot.git.commit_tree import GitTree
from bot.git.files import EntryType
from bot.git.process import GitFailed
from bot.github.payloads import Pull

_WHOLE_HISTORY = 2**31 - 1  # as git spells it


@dataclass(frozen=True)
class PullClone:
    git: Clone
    pull: Pull
    default_branch: str
    author: Author
    web_url: str

    @property
    def head_ref(self) -> str:
        """A branch of our own is read directly, because `refs/pull` lags behind a push."""
        pull = self.pull
        return f"refs/pull/{pull.number}/head" if pull.is_fork else f"refs/heads/{pull.head.ref}"

    @property
    def history_depth(self) -> int:
        """Enough for all of the pull request's commits, and those pushed since it was read."""
        return self.pull.commits + 50

    @cached_property
    def _pinned(self) -> list[GitTree]:
        default = f"refs/heads/{self.default_branch}"
        return [GitTree(self.git, commit) for commit in self.git.fetch(self.head_ref, default)]

    @property
    def head(self) -> GitTree:
        """The pull request's head, resolved once for the whole command."""
        return self._pinned[0]

    @property
    def trusted(self) -> GitTree:
        """Where cases and style guides come from: a fork does not get to choose them."""
        return self._pinned[1] if self.pull.is_fork else self.head

    @cached_property
    def runs(self) -> dict[int, str]:
        """Each run's ref by its number, as they were before this command wrote any."""
        return dict(run_refs(self.git, self.pull.number))

    @property
    def latest_run(self) -> int:
        return max(self.runs, default=0)

    def fetch_base(self) -> GitTree:
        (commit,) = self.git.fetch(f"refs/heads/{self.pull.base.ref}")
        return GitTree(self.git, commit)

    def fetch_fork_point(self) -> GitTree:
        """Where the head left the base branch, whose later changes are not this pull request's."""
        refs = self.head.commit, f"refs/heads/{self.pull.base.ref}"
        for depth in (self.history_depth, _WHOLE_HISTORY):
            commits = self.git.fetch(*refs, depth=depth)
            with suppress(GitFailed):  # they share no commit within that depth
                common = self.git.git("merge-base", *commits)
                return GitTree(self.git, common.decode().strip())
        raise Refusal("This pull request shares no commit with its base branch.")

    def config(self, own: bool) -> Config:
        """The default branch's; or the pull request's own, if asked for or if there is no other."""
        head, default = self._pinned
        if own and self.pull.is_fork:
            raise Refusal("`config=pr` is not available for a fork: its config is not trusted.")
        for tree in [head] if own else [default] if self.pull.is_fork else [default, head]:
            if (config := config_in(tree)) is not None:
                return config
        if own:
            raise Refusal("`config=pr` was given, but this pull request has no config file.")
        return Config()


def run_refs(clone: Clone, pull: int) -> list[tuple[int, str]]:
    """Each run's number and ref, by number. A hidden ref comes after a branch of the same run."""
    listed = clone.remote_refs(f"refs/heads/simmer-pr{pull}-run*", f"refs/simmer/pr{pull}-run*")
    pattern = re.compile(rf"refs/(?:heads/simmer-|simmer/)pr{pull}-run([0-9]+)")
    return sorted((int(match[1]), ref) for ref in listed if (match := pattern.fullmatch(ref)))


def config_in(whole: GitTree) -> Config | None:
    tree = whole.within(".github")
    path = config_among(tree.kinds)
    if path is None:
        return None
    if tree.kinds[path] is not EntryType.FILE:
        raise Refusal(f"`{path}` is a {tree.kinds[path].value}. Make it a regular file.")
    return parse_config(tree.read([path])[path], path)
