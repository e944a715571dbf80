"""Whether the scripts see the target at all. It is asked before any model call, to save them."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from bot.evaluate.damage import damaged, is_data, is_source
from bot.evaluate.detect_evaluator import needs_tests
from bot.evaluate.script_faults import why_unseen
from bot.evaluate.suite import Suite, steady_name
from bot.git.files import Files, changed_paths
from bot.markup import code
from bot.measures.catalog import failure, taken_again
from bot.measures.checks import Check, Evaluator, Validate
from bot.measures.form import Schema
from bot.measures.instruments import Instruments
from bot.measures.metric import Metric
from bot.run.candidate import Candidate
from bot.run.state import Run, Sight
from bot.sandbox.runner import SetupFailure
from bot.target.definition import Target
from bot.target.from_failures import source_behind
from bot.target.opening import reopened

_ERROR = re.compile(r"error|exception|fail|panic|assert", re.IGNORECASE)
_PATH_OR_TIME = re.compile(r"\S*/\S*|\d[\d.]* ?(?:[mµn]?s|seconds?)\b|\d+(?::\d+)+")
_NUMBER = re.compile(r"\w*\d\w*")
_WORD = re.compile(r"\w+")
_NO_TEST = "The runner found no test. Give it their directory, or the pattern of their names."
_LINE_CHARACTERS = 300
_BEYOND_ANY_NOISE = 0.5  # of the seed's metric


def probe_seed(run: Run, instruments: Instruments) -> Run:
    """Raises if the scripts would pick the winner, and give the same result on a damaged seed."""
    seed, options = run.unjudged_seed, run.options
    assert seed is not None
    broken = damaged(seed.files) if options.preflight and _checks(run) else None
    if broken is None:
        return replace(run, sight="unknown")

    def measure(files: Files) -> Candidate:
        return taken_again(run, instruments.runners, replace(seed, files=files), "", "breakage")

    paths = changed_paths(seed.files, broken)
    is_code = any(map(is_source, paths))
    run = replace(run, sight=sight(run, seed, measure(broken), is_code, measure))
    is_needed = failure(run, seed) or options.until == "pass" or options.metric
    if run.sight != "unseen" or (run.brief.target.wants_tests and not is_needed):
        return run
    suites = [suite for check in _checks(run) if (suite := check.suite(seed))]
    finds_no_test = bool(suites) and not any(suite.total for suite in suites)
    why = _NO_TEST if finds_no_test else why_unseen(options)
    unseen = f"The scripts do not see {_named(paths)}: damaging it did not change their result."
    if not (is_needed or (finds_no_test and needs_tests(run.brief.guidance))):
        return run.noting(f"{unseen} {why}" if is_code else unseen)
    # They may be meant for the rest of the target, such as a prompt beside an unused script.
    rest = damaged(seed.files, list(filter(is_data, seed.files))) if is_code else None
    if rest and sight(run, seed, measure(rest), False, measure) == "seen":
        return run.noting(unseen)
    raise SetupFailure(f"{unseen} {why} `preflight: false` skips this test.")


def sight(
    run: Run,
    intact: Candidate,
    broken: Candidate,
    is_code: bool,
    measure: Callable[[Files], Candidate],
) -> Sight:
    """Damaged code would not have run at all, but damaged text may only score alike."""
    if _signs(run, intact) != _signs(run, broken):
        return "seen"
    is_alike = _lines(run, intact, not is_code) == _lines(run, broken, not is_code)
    metric = Metric(run)
    before, after = metric.value(intact), metric.value(broken)
    if before is not None and after is not None:
        if 0 < abs(after - before) < _BEYOND_ANY_NOISE * abs(before):
            intact = metric.pooled(intact, measure(intact.files))
        if metric.is_moved(intact, broken):
            return "seen"
        is_certain = is_code or (is_alike and len(set(metric.samples(intact))) == 1)
        # Damage cannot lower a count of nothing, or raise a rate of errors that is 1.
        is_at_an_end = before == 0 or (
            before == 1 and metric.keys.goal == "min" and not metric.unit
        )
        return "unseen" if is_certain and not is_at_an_end else "unknown"
    suites, fails = (check.suite(intact) for check in _checks(run)), failure(run, intact)
    if any(suite and suite.passed and not suite.incomplete for suite in suites):
        return "unseen" if is_code or is_alike or not fails else "unknown"
    return "unseen" if is_alike and not fails else "unknown"


def behind_the_failures(run: Run, seed: Candidate, instruments: Instruments) -> Target | None:
    """The source files that a failing seed leads to, where no path was named."""
    brief, paths = run.brief, run.brief.target.paths
    failing = [it for it in _checks(run) if it.failure(seed) or it.failed_tests(seed)]
    if not (brief.follows_failures and failing) or run.options.workspace or run.options.cases:
        return None
    evaluators = [it for it in failing if isinstance(it, Evaluator)] or failing
    output = "\n".join(it.output(seed) for it in evaluators)
    has_tests = any(it.suite(seed) for it in evaluators)
    # A linter that objects to a document leads to that document, and not to the project's code.
    is_about_code = needs_tests(brief.guidance) or any(map(is_source, paths))
    if not is_about_code and (not has_tests or any(path in output for path in paths)):
        return None
    source = source_behind(output, instruments.boundary.tree, run.options, paths)
    return source and reopened(source, brief.target)


def _checks(run: Run) -> list[Check]:
    return [check for check in (Validate(run), *Evaluator.each(run)) if check.applies()]


def _signs(run: Run, one: Candidate) -> tuple[object, ...]:
    """All that damage would change, and that two runs on the same files have in common."""
    return (
        [(ran.status, _results(ran.suite)) for check in _checks(run) if (ran := check.of(one))],
        Metric(run).value(one) is None,
        bool(Schema(run).fault(one)),
        set(filter(_ERROR.search, _lines(run, one, with_numbers=False))),
    )


def _results(suite: Suite | None) -> object:
    named = sorted((steady_name(name), it) for name, it in suite.results.items()) if suite else []
    return suite and (replace(suite, results={}), named)


def _lines(run: Run, one: Candidate, with_numbers: bool) -> set[str]:
    """The words that the scripts printed, without what varies from run to run."""
    printed = "\n".join(check.output(one) for check in _checks(run))
    steady = {_PATH_OR_TIME.sub("", line[:_LINE_CHARACTERS]) for line in printed.splitlines()}
    return {
        " ".join(_WORD.findall(line if with_numbers else _NUMBER.sub("", line))) for line in steady
    }


def _named(paths: Collection[str]) -> str:
    first = code(min(paths))
    return first if len(paths) == 1 else f"the target ({first} and {len(paths) - 1:,} more)"
