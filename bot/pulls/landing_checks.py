"""Tests a tree before it lands, unless the run has tested that very tree."""

from dataclasses import replace

from bot.config.ceilings import within_ceilings
from bot.config.schema import Options
from bot.git.clone import Clone
from bot.git.commit_tree import GitTree
from bot.git.files import changes
from bot.git.process import split_paths
from bot.loop.retest import broken_check, on_tree
from bot.measures.catalog import measured_by, measures_of
from bot.pulls.context import CommandContext
from bot.pulls.place import PullPlace
from bot.pulls.store.run_reader import StoredRun, read_evidence
from bot.run.candidate import Candidate
from bot.run.continuation import changed_measure
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure
from bot.stored.format import with_evidence


def is_tree_of(git: Clone, base: str, run: Run, candidate: Candidate, tree: GitTree) -> bool:
    """Simmer's own earlier landings move the head too, and call for no second test."""
    tested = changes(run.original, candidate.files)
    comparison = ("diff-tree", "-r", "-z", "--name-only", base, tree.commit)
    if {*split_paths(git.git(*comparison))} != tested.keys():
        return False
    found = tree.within(*tested).read(tested)
    return all(found.get(path) == data for path, data in tested.items())


def why_not_to_apply(
    context: CommandContext,
    stored: StoredRun,
    run: Run,
    chosen: Candidate,
    tree: GitTree,
    head: GitTree,
) -> str:
    """A check that passes on `head` and would fail on `tree`, by today's config; or nothing."""
    clone, host = context.clone, context.host
    options, _ = within_ceilings(run.options, Options(), host.settings)
    run = PullPlace.of(context, stored.origin).guarded(run.with_options(options))
    run = with_evidence(run, read_evidence(clone.git, stored))
    is_current = not changed_measure(options, stored.run.options)
    measures = measures_of(run)
    tested = [it for it in run.candidates if is_current and it.measured_by == measured_by(measures)]

    def measured(files_of: GitTree) -> Candidate:
        for one in tested:
            if is_tree_of(clone.git, stored.origin.base, run, one, files_of):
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
