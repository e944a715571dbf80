"""What is said in a review, and about one."""

from bot.markup import counted, fenced, inline, joined
from bot.pulls.render.links import RunLinks
from bot.pulls.suggestions import Suggestion

NOTHING_TO_SUGGEST = (
    "**Not suggested:** GitHub takes suggestions only on the lines of this pull request's diff, "
    "and none of the changes fits there."
)


def suggestion_comment(suggestion: Suggestion) -> str:
    block = fenced(suggestion.text, "suggestion") if suggestion.text else "```suggestion\n```"
    return joined(inline(suggestion.proposal.reason, 800), block)


def review_summary(count: int, were_checked: bool) -> str:
    together = " They were checked together, so taking only some is untested." * were_checked
    return (
        f"Simmer has {counted(count, 'suggestion')}. Commit those that you want.{together} "
        "`/simmer more` then goes on from the branch, and treats the rest as declined."
    )


def suggested(count: int, left: int) -> str:
    rest = f" The patch has {counted(left, 'more change')} that cannot be suggested." * (left > 0)
    return f"**Suggested** in a review: {counted(count, 'change')}.{rest}"


def addressed(commit: str, links: RunLinks) -> str:
    return (
        f"As Simmer's judges read it, this is addressed as of {links.commit_link(commit)}. "
        "The thread is left for you to resolve."
    )
