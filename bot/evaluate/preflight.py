"""Whether the scripts start, and whether they see the files that a run changes."""

import re
from typing import Literal

from bot.config.schema import Options
from bot.evaluate.diagnosis import why_not_started
from bot.evaluate.evidence import Evidence
from bot.sandbox.finished import failure_line
from bot.sandbox.runner import SetupFailure

Sight = Literal["seen", "unseen", "unknown"]

_ERROR = re.compile(r"error|exception|fail|panic|assert", re.IGNORECASE)
_VARYING = re.compile(r"\S*/\S*|0x[0-9a-f]+|\d+")  # paths, addresses, times and line numbers


def check_seed(evidence: Evidence, options: Options) -> None:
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
    if (
        options.metric
        and evidence.metric is None
        and not (evidence.suite and evidence.suite.failed)
    ):
        last = failure_line(evaluation.output).replace("`", "'")
        ended = f"It exited with status {evaluation.status}" + (f": `{last}`." if last else ".")
        raise SetupFailure(
            "The evaluator's output for the seed has no number that matches "
            f"`{options.metric.pattern}`. {evidence.metric_problem or ended}",
            evaluation.output,
        )


def checks_decide(seed: Evidence, options: Options) -> bool:
    return bool(seed.failure or options.until == "pass" or options.metric)


def differs_beyond_the_metric(intact: Evidence, damaged: Evidence) -> bool:
    return _signs(intact) != _signs(damaged)


def sight(intact: Evidence, damaged: Evidence, options: Options, is_source: bool) -> Sight:
    """`intact.samples` show the metric's noise. `is_source` says that the damage was to code."""
    if differs_beyond_the_metric(intact, damaged):
        return "seen"
    if options.metric and intact.metric is not None and damaged.metric is not None:
        noise = max(intact.samples) - min(intact.samples)
        if abs(damaged.metric - intact.metric) > 4 * noise:
            return "seen"
        is_at_its_worst = intact.metric == 0 and options.metric.goal == "max"
        # Damaged code would not have run at all, but damaged text may only score alike.
        return "unknown" if is_at_its_worst or (noise and not is_source) else "unseen"
    suite = intact.suite
    has_passes = suite is not None and suite.passed > 0 and not suite.incomplete
    return "unseen" if has_passes or not intact.failure else "unknown"


def _signs(evidence: Evidence) -> tuple[object, ...]:
    """All that damage would change, and that two runs on the same files have in common."""
    results = (evidence.validation, evidence.evaluation)
    lines = (line[:300] for line in evidence.output.splitlines()) if evidence.failure else ()
    return (
        [result and result.status for result in results],
        evidence.suite,
        evidence.metric is None,
        {_VARYING.sub("", line).strip("= ") for line in lines if _ERROR.search(line)},
    )
