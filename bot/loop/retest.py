"""What lands is what was tested: the checks run on a tree that no candidate was measured on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bot.git.files import Tree
from bot.loop.wiring import Host, Parts, RunControl
from bot.markup import code, one_line
from bot.measures.catalog import measures_of, taken_again
from bot.measures.trial import Fresh, Purpose
from bot.model.meter import OutOfBudget
from bot.model.transport import ModelUnavailable
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.sandbox.finished import failure_line
from bot.sandbox.runner import SetupFailure
from bot.sandbox.working_copy import remove
from bot.target.boundary import open_boundary

Again = Callable[[Candidate, str, Purpose], Candidate]


def retest(
    run: Run, tree: Tree, head_tree: Tree, host: Host, control: RunControl, directory: Path
) -> str:
    """What is worse, or nothing. `tree` would land, and `head_tree` is there now."""
    try:
        with (
            on_tree(run, tree, host, control, directory, "new") as merged,
            on_tree(run, head_tree, host, control, directory, "old") as present,
        ):

            def again(one: Candidate, profile: str, purpose: Purpose) -> Candidate:
                return (merged if one is fresh.new else present)(one, profile, purpose)

            fresh = Fresh(replace(run.head), run.head, again)
            return next(filter(None, _losses(run, fresh)), "")
    except (SetupFailure, OutOfBudget, ModelUnavailable) as error:
        return f"the checks cannot run: {error}".removesuffix(".")


def _losses(run: Run, fresh: Fresh) -> Iterator[str]:
    """Against what was tested, in which a check that passed still must; and against the branch."""
    repeatable = [measure for measure in measures_of(run) if measure.IS_REPEATABLE]
    for profile in dict.fromkeys(measure.profile for measure in repeatable):
        yield broken_check(run, fresh.pairs(profile)[-1][1], run.head, only_whole=True)
    for found in (measure.confirm(fresh, decides=False) for measure in reversed(repeatable)):
        yield found.why.removeprefix("when run again, ") if found.standing == "worse" else ""


def broken_check(run: Run, new: Candidate, old: Candidate, only_whole: bool = False) -> str:
    """A check that passes in `old` and not in `new`; or, unless `only_whole`, one of its tests."""
    for measure in measures_of(run):
        failure, found = measure.failure(new), measure.compare(new, old)
        if measure.IS_REPEATABLE and failure and found.loss:
            if not measure.failure(old):
                return f"{found.loss}: {code(one_line(failure_line(failure), 300))}"
            if not only_whole:
                return found.loss
    return ""


@contextmanager
def on_tree(
    run: Run, tree: Tree, host: Host, control: RunControl, directory: Path, name: str
) -> Iterator[Again]:
    """Measures `tree` as it is, in the place of whichever candidate it is given."""
    target = run.brief.target
    known = {path for one in run.candidates for path in one.files}
    paths = tuple(sorted(known & tree.kinds.keys())) or target.paths
    boundary = open_boundary(replace(target, paths=paths, sections={}), run.options, tree)
    place = directory.with_name(f"{directory.name}-retest-{name}")
    parts = Parts.within(run.options.budget_usd, host, control)  # for `gateway`
    runners = parts.scripts(run.brief, boundary, place)
    try:
        yield lambda one, profile, purpose: taken_again(
            run, runners, replace(one, files=boundary.original), profile, purpose
        )
    finally:
        remove(place)
