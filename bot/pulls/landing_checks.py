"""Tests a tree before it lands, unless the run has tested that very tree."""

from bot.config.ceilings import within_ceilings
from bot.config.schema import Options
from bot.evaluate.evidence import Evidence
from bot.git.commit_tree import GitTree
from bot.git.files import changes
from bot.git.process import split_paths
from bot.loop.retest import broken_check, measure_tree
from bot.pulls.context import CommandContext
from bot.pulls.pull_clone import PullClone
from bot.pulls.store.run_reader import StoredRun, load_evidence
from bot.run.candidate import Candidate
from bot.run.continuation import changed_measure
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure


def is_tree_of(clone: PullClone, run: Run, candidate: Candidate, tree: GitTree) -> bool:
    """Simmer's own earlier landings move the head too, and call for no second test."""
    assert run.origin is not None
    tested = changes(run.original, candidate.files)
    comparison = ("diff-tree", "-r", "-z", "--name-only", run.origin.base, tree.commit)
    if {*split_paths(clone.git.git(*comparison))} != tested.keys():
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
    run = load_evidence(clone.git, run.with_options(options), stored.tip)
    is_current = not changed_measure(options, stored.run.options)
    tested = [one for one in run.candidates if is_current and _was_tested(one)]

    def evidence_on(files_of: GitTree) -> Evidence:
        known = (one.evidence for one in tested if is_tree_of(clone, run, one, files_of))
        return next(known, None) or measure_tree(
            run, chosen, files_of, host, context.control, context.directory
        )

    try:
        landing = evidence_on(tree)
        return landing.failure and broken_check(landing, evidence_on(head), run)
    except SetupFailure as error:
        return f"the checks cannot run: {error}".removesuffix(".")


def _was_tested(candidate: Candidate) -> bool:
    evidence = candidate.evidence
    has_run = evidence.syntax_failure or evidence.validation or evidence.evaluation
    return bool(has_run) and not evidence.is_stale
