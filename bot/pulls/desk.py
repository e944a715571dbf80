"""What is at hand while one command is carried out on one pull request."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot.config.loader import config_among, parse_config
from bot.config.schema import Config
from bot.errors import Refusal
from bot.git.clone import Author, Clone, GitTree
from bot.git.files import EntryType
from bot.github.access import Access
from bot.github.api import Api
from bot.github.payloads import Pull
from bot.model.transport import Transport
from bot.pulls.replies import Replies
from bot.pulls.requests import Request
from bot.settings import SandboxMode, Settings


@dataclass(frozen=True)
class Host:
    """What the App and the Action each provide."""

    settings: Settings
    environ: Mapping[str, str]
    access: Access
    transport: Callable[[], Transport]
    scratch: Path
    sandbox_mode: SandboxMode
    may_run_fork_code: bool


@dataclass(frozen=True)
class Desk:
    host: Host
    request: Request
    api: Api
    pull: Pull
    replies: Replies
    clone: Clone
    author: Author
    directory: Path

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
        default = f"refs/heads/{self.request.repository.default_branch}"
        return list(map(self.clone.tree, self.clone.fetch(self.head_ref, default)))

    @property
    def head(self) -> GitTree:
        """The pull request's head, resolved once for the whole command."""
        return self._pinned[0]

    def config(self, own: bool) -> Config:
        """The default branch's; or the pull request's own, if asked for or if there is no other."""
        head, default = self._pinned
        if own and self.pull.is_fork:
            raise Refusal("`config=pr` is not available for a fork: its config is not trusted.")
        for tree in [head] if own else [default] if self.pull.is_fork else [default, head]:
            if (config := _config_in(tree.within(".github"))) is not None:
                return config
        if own:
            raise Refusal("`config=pr` was given, but this pull request has no config file.")
        return Config()


def _config_in(tree: GitTree) -> Config | None:
    path = config_among(tree.kinds)
    if path is None:
        return None
    if tree.kinds[path] is not EntryType.FILE:
        raise Refusal(f"`{path}` is a {tree.kinds[path].value}. Make it a regular file.")
    return parse_config(tree.read([path])[path], path)
