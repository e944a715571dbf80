"""Simmer as a reviewer: it suggests a gain, and answers the threads that a landing addressed.

It says each thing once, however often its command is retried.
"""

import logging

from bot.errors import SimmerError
from bot.pulls.branch_state import BranchState
from bot.pulls.context import CommandContext
from bot.pulls.hunks import laid_over
from bot.pulls.origin import Origin
from bot.pulls.render import review
from bot.pulls.render.links import RunLinks
from bot.pulls.store.comment_store import CommentStore, marked
from bot.pulls.suggestions import Suggestion, placed, proposals
from bot.run.candidate import Candidate
from bot.run.state import Run

log = logging.getLogger(__name__)


def suggest(context: CommandContext, run: Run, origin: Origin) -> tuple[int, int]:
    """How many changes are now suggestions, and how many are left for the patch."""
    clone, redact = context.clone, context.host.settings.redactor()
    before = run.baseline.files if run.baseline.n else run.original
    total = len(proposals(run, before, run.head.files))
    if posted := suggested_by(context, context.request.key):  # by an attempt that died afterwards
        return len(posted), total - len(posted)
    branch = BranchState(clone, run, origin)
    present = branch.texts
    merged, _ = laid_over(before, run.head.files, present, clone.git.merge)
    goal = {**present, **merged}  # a suggestion cannot delete a file
    # GitHub's listing lags behind a push, and a diff of another version has other lines.
    patches = {
        file.filename: file.patch
        for file in context.api.changed_files(clone.pull.number)
        if file.patch and file.filename in present and file.sha == branch.target.blob(file.filename)
    }
    fitting = placed(proposals(run, present, goal), present, patches)
    # A secret may not be shown, and its placeholder must not be committed.
    suggestions = [one for one in fitting if redact(one.text) == one.text]
    if suggestions:
        summary = review.review_summary(len(suggestions), bool(run.options.scripts))
        context.check_not_stopped()
        body = context.comments.marking("review", context.request.key, summary)
        comments = [_comment(context.comments, context.request.key, one) for one in suggestions]
        context.api.post_review(clone.pull.number, branch.head.commit, body, comments)
    return len(suggestions), total - len(suggestions)


def suggested_by(context: CommandContext, key: str) -> set[str]:
    """The digests of the proposals that the command with this key posted."""
    clone = context.clone
    ours = marked(context.api.comments(clone.pull.number, None, review=True), clone.author.name)
    names = (name.rpartition("-") for kind, name in ours if kind == "suggestion")
    return {digest for command, _, digest in names if command == key}


def answer_threads(
    context: CommandContext, run: Run, landed: Candidate, commit: str, links: RunLinks
) -> None:
    """An extra: no failure here harms the command."""
    now, at_first = landed.latest, run.seed.latest
    urls = {
        thread.url
        for number, thread in enumerate(run.brief.threads, 1)
        if now and now.addresses(number) and not (at_first and at_first.addresses(number))
    }
    try:
        if urls:
            _reply(context, urls, links.origin.name, review.addressed(commit, links))
    except SimmerError as error:
        log.warning("a review thread got no reply: %s", error)


def _reply(context: CommandContext, thread_urls: set[str], run_name: str, text: str) -> None:
    """`thread_urls` are those of any one comment in each thread."""
    api, pull = context.api, context.clone.pull.number
    comments = api.comments(pull, None, review=True)
    for first in sorted({c.in_reply_to_id or c.id for c in comments if c.html_url in thread_urls}):
        replies = (comment for comment in comments if comment.in_reply_to_id == first)
        if ("addressed", run_name) not in marked(replies, context.clone.author.name):
            api.reply_to(pull, first, context.comments.marking("addressed", run_name, text))


def _comment(comments: CommentStore, key: str, suggestion: Suggestion) -> dict[str, object]:
    proposal, lines = suggestion.proposal, suggestion.lines
    name, text = f"{key}-{proposal.digest}", review.suggestion_comment(suggestion)
    start = {"start_line": lines.start + 1, "start_side": "RIGHT"} if len(lines) > 1 else {}
    place = {"path": proposal.path, "line": lines.stop, "side": "RIGHT", **start}
    return place | {"body": comments.marking("suggestion", name, text)}
