"""Simmer as a reviewer: it suggests a gain, and answers the threads that a landing addressed."""

import logging

from bot.errors import SimmerError
from bot.git.files import Files, changed_paths
from bot.pulls.branch_state import BranchState
from bot.pulls.context import CommandContext
from bot.pulls.origin import Origin
from bot.pulls.render import review
from bot.pulls.render.links import RunLinks
from bot.pulls.review_store import ReviewStore
from bot.pulls.suggestions import placed, proposals
from bot.run.candidate import Candidate
from bot.run.state import Run

log = logging.getLogger(__name__)


def suggest(context: CommandContext, run: Run, origin: Origin) -> tuple[int, int]:
    """How many changes are now suggestions, and how many are left for the patch."""
    clone, store = context.clone, ReviewStore(context)
    before = run.baseline.files if run.baseline.n else run.original
    total = len(proposals(run, before, run.head.files))
    if posted := store.suggested(context.request.key):  # by an attempt that died afterwards
        return len(posted), total - len(posted)
    branch = BranchState(clone, run, origin)
    present = branch.texts
    goal = {**present, **_merged(context, before, run.head.files, present)}
    # GitHub's listing lags behind a push, and a diff of another version has other lines.
    patches = {
        file.filename: file.patch
        for file in context.api.changed_files(clone.pull.number)
        if file.patch and file.filename in present and file.sha == branch.target.blob(file.filename)
    }
    suggestions = list(
        filter(store.can_hold, placed(proposals(run, present, goal), present, patches))
    )
    if suggestions:
        summary = review.review_summary(len(suggestions), bool(run.options.scripts))
        context.check_not_stopped()
        store.suggest(branch.head.commit, summary, suggestions)
    return len(suggestions), total - len(suggestions)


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
            ReviewStore(context).reply(urls, links.origin.name, review.addressed(commit, links))
    except SimmerError as error:
        log.warning("a review thread got no reply: %s", error)


def _merged(context: CommandContext, before: Files, after: Files, present: Files) -> Files:
    """The edited files, with what was pushed meanwhile. One that conflicts is left out."""
    merged = {}
    for path in changed_paths(before, after):
        if path in before and path in after and path in present:
            sides = (files[path].encode(errors="replace") for files in (before, present, after))
            if (data := context.clone.git.merge(*sides)) is not None:
                merged[path] = data.decode()
    return merged
