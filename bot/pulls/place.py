"""A pull request as the place of a run: what may run there, and what a comment's words mean."""

from dataclasses import dataclass
from typing import Self

from bot.config.ceilings import check_cases_run_without_scripts, without_scripts
from bot.config.schema import Options
from bot.errors import Refusal
from bot.git.files import Files
from bot.hosts.place import Place
from bot.markup import joined, one_line
from bot.pulls.context import CommandContext
from bot.pulls.discussion import CONTEXT_CHARACTERS
from bot.pulls.origin import Origin
from bot.pulls.review_lines import commented_lines, commented_text
from bot.run.instructions import Words, sort_words

FORK_NOTICE = (
    "This pull request is from a fork, so none of the config's scripts were run. They run only "
    "in the App, if its operator allows it and the comment names the reviewed commit with `sha=`."
)
_FULL_SHA = 40


@dataclass(frozen=True, kw_only=True)
class PullPlace(Place):
    context: CommandContext
    commit: str  # that would be refined
    sha: str | None  # of the commit that the comment's author reviewed

    @classmethod
    def of(cls, context: CommandContext, origin: Origin, sha: str | None = None) -> Self:
        return cls(
            config=context.clone.config(origin.own_config),
            settings=context.host.settings,
            profile=origin.profile,
            keys=origin.overrides,
            context=context,
            commit=origin.base,
            sha=sha,
        )

    def permitted(self, options: Options) -> tuple[Options, list[str]]:
        if self.sha and not self.commit.startswith(self.sha):
            raise Refusal(
                f"`sha={self.sha}` is not the commit that would be refined, which is "
                f"`{self.commit}`. Review that one, then ask again."
            )
        if not (self.context.clone.pull.is_fork and options.scripts):
            return options, []
        if not (self.context.host.may_run_fork_code and self.sha):
            check_cases_run_without_scripts(options, FORK_NOTICE)
            return without_scripts(options), [FORK_NOTICE]
        if len(self.sha) < _FULL_SHA:  # a short id is cheap to forge
            raise Refusal(
                "To run a fork's code, `sha=` must be the full id of the reviewed commit."
            )
        return options, []

    def words(self, text: str, files: Files) -> Words:
        """In a review comment, "this" means its lines, and must still do so in a later run."""
        comment, discussion = self.context.request.comment, self.context.discussion
        words = sort_words(discussion.without_our_words(text, files))
        lasting, about = words.lasting, ""
        if comment and (lines := commented_text(comment, files)[:CONTEXT_CHARACTERS]):
            span = commented_lines(comment)
            what = f"lines {span.start + 1} to {span.stop}" if span else "deleted text"
            about = f"This is about {what}:\n{lines}"
            lasting = lasting and f"On “{one_line(lines, 100)}” in `{comment.path}`: {lasting}"
        above = discussion.thread_above(comment, files)
        return Words(lasting, joined(words.guidance, about, above))
