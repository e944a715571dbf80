"""Whether the scripts start, and whether they see the files that a run changes."""

import re
from collections.abc import Collection
from typing import Literal

from bot.config.schema import Metric, Options
from bot.evaluate.evidence import Evidence
from bot.evaluate.script_faults import why_not_started
from bot.sandbox.finished import failure_line
from bot.sandbox.runner import SetupFailure

Sight = Literal["seen", "unseen", "unknown"]

_ERROR = re.compile(r"error|exception|fail|panic|assert", re.IGNORECASE)
_PATH_OR_TIME = re.compile(r"\S*/\S*|\d[\d.]* ?(?:[mµn]?s|seconds?)\b|\d+(?::\d+)+")
_NUMBER = re.compile(r"\w*\d\w*")
_WORD = re.compile(r"\w+")
_LINE_CHARACTERS = 300
_NOISE_MARGIN = 4  # times the spread of the intact samples
_LEAST_NOISE = 0.025  # of a noisy metric, since two samples may be close by chance


def check_seed(evidence: Evidence, options: Options, paths: Collection[str] = ()) -> None:
    """Raise for a script that is broken in a way that no candidate can mend."""
    scripts = (
        ("validate", options.validator, evidence.validation),
        ("evaluator", options.evaluator, evidence.evaluation),
    )
    for key, script, result in scripts:
        if not (script and result and (options.preflight or result.status in (126, 127))):
            continue
        if cause := why_not_started(script, result.status, result.output):
            raise SetupFailure(f"`{key}` could not start. {cause}", result.output)
    evaluation = evidence.evaluation
    if evaluation is None:
        return
    if options.report and evaluation.passed and evidence.suite is None:
        raise SetupFailure(
            f"The evaluator left no usable report at `{options.report}`. Have it write JUnit XML "
            "there, or remove `report`.",
            evaluation.output,
        )
    blames_the_target = not evaluation.passed and any(path in evidence.output for path in paths)
    can_be_mended = evidence.failed_tests or blames_the_target
    if options.metric and evidence.metric is None and not can_be_mended:
        last = failure_line(evaluation.output).replace("`", "'")
        ended = f"It exited with status {evaluation.status}" + (f": `{last}`." if last else ".")
        raise SetupFailure(
            "The evaluator's output for the seed has no number that matches "
            f"`{options.metric.pattern}`. {evidence.metric_problem or ended}",
            evaluation.output,
        )


def checks_decide(seed: Evidence, options: Options) -> bool:
    return bool(seed.fails_a_script or options.until == "pass" or options.metric)


def differs_beyond_the_metric(intact: Evidence, damaged: Evidence) -> bool:
    return _signs(intact) != _signs(damaged)


def sight(intact: Evidence, damaged: Evidence, options: Options, is_source: bool) -> Sight:
    """`intact.samples` show the metric's noise. `is_source` says that the damage was to code.

    Damaged code would not have run at all, but damaged text may only score alike. So less is
    certain about text.
    """
    if differs_beyond_the_metric(intact, damaged):
        return "seen"
    is_alike = _lines(intact, not is_source) == _lines(damaged, not is_source)
    if options.metric and intact.metric is not None and damaged.metric is not None:
        spread = max(intact.samples) - min(intact.samples)
        noise = spread and max(spread, _LEAST_NOISE * abs(intact.metric))
        if abs(damaged.metric - intact.metric) > _NOISE_MARGIN * noise:
            return "seen"
        is_certain = is_source or (is_alike and not noise)
        return "unseen" if is_certain and not _is_at_an_end(intact, options.metric) else "unknown"
    if any(suite.passed and not suite.incomplete for suite in intact.suites):
        return "unseen" if is_source or is_alike or not intact.failure else "unknown"
    return "unseen" if is_alike and not intact.failure else "unknown"


def _is_at_an_end(intact: Evidence, metric: Metric) -> bool:
    """Damage cannot lower a count of nothing, or raise a rate of errors that is 1."""
    return intact.metric == 0 or (intact.metric == 1 and metric.goal == "min" and not intact.unit)


def _signs(evidence: Evidence) -> tuple[object, ...]:
    """All that damage would change, and that two runs on the same files have in common."""
    results = (evidence.validation, evidence.evaluation)
    return (
        [result and result.status for result in results],
        evidence.suites,
        evidence.metric is None,
        bool(evidence.contract_failure),
        set(filter(_ERROR.search, _lines(evidence, with_numbers=False))),
    )


def _lines(evidence: Evidence, with_numbers: bool) -> set[str]:
    """The words that the scripts printed, without what varies from run to run."""
    validation = evidence.validation.output if evidence.validation and evidence.evaluation else ""
    lines = {line[:_LINE_CHARACTERS] for line in f"{validation}\n{evidence.output}".splitlines()}
    steady = (_PATH_OR_TIME.sub("", line) for line in lines)
    return {
        " ".join(_WORD.findall(line if with_numbers else _NUMBER.sub("", line))) for line in steady
    }
