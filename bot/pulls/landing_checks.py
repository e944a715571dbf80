"""Tests a tree before it lands, unless the run has tested that very tree."""

from collections.abc import Callable
from dataclasses import replace

from bot.config.ceilings import within_ceilings
from bot.config.measuring import changed_measure
from bot.config.schema import Options
from bot.errors import Refusal
from bot.git.commit_tree import GitTree
from bot.git.files import changed_paths
from bot.loop.retest import broken_check, on_tree
from bot.measures.catalog import measured_by, measures_of
from bot.pulls.branch_records import BranchRecords
from bot.pulls.context import CommandContext
from bot.pulls.landing import Lander
from bot.pulls.place import PullPlace
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure
from bot.stored.format import with_evidence

Refuse = Callable[[str], Refusal]


def is_tree_of(base: str, run: Run, candidate: Candidate, tree: GitTree) -> bool:
    """Simmer's own earlier landings move the head too, and call for no second test."""
    paths = changed_paths(run.original, candidate.files)
    tested = {path: candidate.files[path] for path in paths if path in candidate.files}
    return sorted(tree.changed_since(base)) == paths and tree.texts(paths) == tested


def tested_first(
    context: CommandContext, records: BranchRecords, chosen: Candidate, refusal: Refuse | None
) -> Lander:
    """For a change that a person asked for. With no `refusal`, it is forced and nothing is run."""

    def check(tree: GitTree, head: GitTree) -> None:
        if refusal and (reason := _why_not(context, records, chosen, tree, head)):
            raise refusal(reason)
        context.check_not_stopped()

    return Lander(context, records.loaded, records.origin, check)


def _why_not(
    context: CommandContext, records: BranchRecords, chosen: Candidate, tree: GitTree, head: GitTree
) -> str:
    """A check that passes on `head` and would fail on `tree`, by today's config; or nothing."""
    host, run = context.host, records.loaded
    options, _ = within_ceilings(run.options, Options(), host.settings)
    run = PullPlace.of(context, records.origin).guarded(run.with_options(options))
    run = with_evidence(run, records.evidence())
    is_current = not changed_measure(options, records.run.options)
    measures = measures_of(run)
    tested = [it for it in run.candidates if is_current and it.measured_by == measured_by(measures)]

    def measured(files_of: GitTree) -> Candidate:
        for one in tested:
            if is_tree_of(records.origin.base, run, one, files_of):
                return one
        with on_tree(run, files_of, host, context.control, context.directory, "new") as again:
            profiles = ("", *run.brief.other_profiles)
            parts = (again(chosen, profile, "measure").evidence for profile in profiles)
            return replace(
                chosen, evidence={name: it for part in parts for name, it in part.items()}
            )

    try:
        landing = measured(tree)
        fails = any(it.IS_REPEATABLE and it.failure(landing) for it in measures)
        return broken_check(run, landing, measured(head)) if fails else ""
    except SetupFailure as error:
        return f"the checks cannot run: {error}".removesuffix(".")
