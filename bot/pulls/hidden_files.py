"""Keeps what any profile hides from the roles of every run."""

from bot.config.layers import every_profile
from bot.config.schema import DRAFTED, Config, Options
from bot.errors import Refusal, did_you_mean
from bot.git.files import EntryType, Tree
from bot.github.payloads import ChangedFile, Comment
from bot.target.protection import Protection


class HiddenFiles:
    """Holdouts, cases and records."""

    def __init__(self, config: Config, options: Options, tree: Tree | None = None) -> None:
        self._options = options
        self._configured = every_profile(config).values()
        self._protections = [Protection(each, (), tree) for each in (options, *self._configured)]

    def __contains__(self, path: str) -> bool:
        return any(protection.hides(path) for protection in self._protections)

    def include(self, file: ChangedFile) -> bool:
        """Under its present name or its last."""
        return any(name in self for name in (file.filename, file.previous_filename) if name)

    def check_place(self, comment: Comment | None) -> None:
        """Words that are written on a hidden file tell what is in it."""
        if comment and comment.path and comment.path in self:
            raise Refusal(
                f"This comment is on `{comment.path}`, which no role may hear of. "
                "Give the command in the conversation."
            )

    def check_cases(self, tree: Tree, is_fork: bool) -> None:
        """For a `cases=` in a comment, which must not bring to light what the config hides."""
        path = self._options.cases_file
        if path is None:
            return
        splits = {each.held_back for each in self._configured if each.cases == path}
        is_hidden = any(protection.hides(path) for protection in self._protections[1:])
        if is_hidden and splits != {self._options.held_back}:
            raise Refusal(f"The config hides `{path}` from this run, so `cases=` cannot name it.")
        if tree.kinds.get(path) is not EntryType.FILE:
            where = "the default branch, where a fork's come from" if is_fork else "this branch"
            raise Refusal(
                f"`cases=` takes `draft` or a tracked file, and there is no `{path}` on {where}."
                + did_you_mean(path, [DRAFTED], cutoff=0.75)
            )
