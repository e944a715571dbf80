from dataclasses import replace

import pytest

from bench.simulation import World, play
from bot.config.layers import options_for
from bot.config.loader import parse_config
from bot.config.schema import Options
from bot.evaluate.cases.results import CaseResult, CaseResults
from bot.evaluate.suite import Suite
from bot.measures.case_runs import CasesRecord
from bot.measures.script_run import ScriptRun
from bot.report import plan, summary, table
from bot.target.definition import Target
from bot.target.selection import matching


def scoring(*scores, **keys):
    """A run whose versions get these scores. Its judge always advises "Go on"."""
    world = World(lambda version, *_: scores[version])
    return play(world, iterations=len(scores) - 1, confirm=False, **keys)


@pytest.mark.parametrize(
    ("scores", "advice"), [((4, 5), "Go on."), ((4, 5, 3), ""), ((4, 4), ""), ((4, 3, 5), "")]
)
def test_advice_that_led_to_a_dropped_candidate_is_not_offered(scores, advice):
    assert summary.next_move(scoring(*scores)) == advice


def test_after_more_only_the_new_changes_are_listed():
    run = scoring(4, 5, 3, 6, 7)

    assert [one.id for one in run.steps_to(run.head)] == ["1", "3", "4"]
    assert [one.id for one in replace(run, baseline_id="3").steps_to(run.head)] == ["4"]


@pytest.mark.parametrize(
    ("status", "suite", "shown"),
    [
        (0, None, "exit 0"),
        (1, None, "fail"),
        (0, Suite(), "no tests"),
        (0, Suite(passed=1200, skipped=3), "1,200 passed, 3 skipped"),
        (1, Suite(passed=4, failed=1), "4 passed, 1 failed"),
        (1, Suite(passed=4), "fail (4 passed)"),
    ],
)
def test_only_counted_tests_read_as_passing(status, suite, shown):
    run = scoring(4, 5, evaluator="simulated", preflight=False)
    evidence = {"evaluator": ScriptRun(status=status, output="", suite=suite)}

    assert table.measured(run, replace(run.head, evidence=evidence)) == {"Checks": shown}


@pytest.mark.parametrize(
    ("after", "gain", "shown"),
    [
        ("PPP", 0.3, "2 fixed, 0 broken"),
        ("FFF", -0.3, "0 fixed, 1 broken"),
        ("PFF", 0.04, "1 fixed, 1 broken (estimated on all: +4.0%)"),
        ("PPF", -0.02, "2 fixed, 1 broken (estimated on all: -2.0%)"),
    ],
)
def test_counts_of_cases_that_would_mislead_come_with_the_estimate(after, gain, shown):
    def measured(candidate, outcomes, gain):
        results = (CaseResult("passed" if letter == "P" else "failed") for letter in outcomes)
        cases = CaseResults("", dict(zip("abc", results, strict=True)))
        return replace(candidate, evidence={"cases": CasesRecord(gain=gain, results=cases)})

    run = scoring(4, 5)
    run = run.updating(measured(run.seed, "FFP", 0))
    run = replace(run, brief=replace(run.brief, options=Options(cases="cases.csv")))

    assert table.measured(run, measured(run.head, after, gain)) == {"Shown cases": shown}


@pytest.mark.parametrize(
    "paths",
    [("README.md",), ("docs/[id] *.md", "docs/b.md"), tuple(f"guide/{n}.md" for n in range(12))],
)
def test_criteria_for_pasting_apply_to_their_files_and_no_others(paths):
    run = scoring(4, 5)
    run = replace(run, brief=replace(run.brief, target=Target(kind="workspace", paths=paths)))

    config = parse_config(plan.criteria_as_config(run).encode(), "pasted")

    options = options_for(config, *config.profiles)
    others = ["sub/README.md", "docs/i x.md", "guide/a.py", "main.py"]
    assert matching(options, [*paths, *others]) == sorted(paths)
    assert (options.criteria, config.criteria) == (run.options.criteria, {})
