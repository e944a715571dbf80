"""When a run ends, and what may happen then without anyone asking."""

from bot.evaluate.detect_evaluator import needs_tests
from bot.run.candidate import Candidate
from bot.run.state import Run

PLATEAU = 3


def reason_to_stop(run: Run) -> str | None:
    """None to go on. The reason is empty if the run has simply had its iterations."""
    is_spent = len(run.iterations) > run.planned
    if run.options.variants or run.options.iterations == 0:
        has_made_them = len(run.iterations) > run.resumed_at or run.options.iterations == 0
        return "" if has_made_them else None
    judged = run.head.latest
    has_tried = len(run.iterations) > run.resumed_at
    owes_work = (judged and judged.unmet) or (run.has_new_words and not has_tried)
    if judged and not owes_work and not run.head.failure:
        if meets_until(run):
            return "`until` was met."
        is_mended = has_tried and run.baseline.failure and needs_tests(run.brief.guidance)
        if is_mended and run.options.until is None:
            return "The checks pass, as was asked."
        has_measure = run.options.metric or run.options.cases
        if judged.composite == 10 and not (has_measure or judged.defects):
            return "The score is perfect."
        # Whoever asks for more has seen that the judges were content, and failing cases give the
        # generator something to work on without them.
        deserves_a_try = not has_tried and (run.resumed_at != 1 or _fails_cases(run.head))
        if judged.asi == "" and not judged.defects and not deserves_a_try:
            return "The judging found nothing more worth changing."
    return "" if is_spent else None


def _fails_cases(candidate: Candidate) -> bool:
    return bool(candidate.evidence.cases and candidate.evidence.cases.failures)


def meets_until(run: Run) -> bool:
    until = run.options.until
    if until is None or not run.iterations or run.head.failure or not run.head.latest:
        return False
    return until == "pass" or run.head.latest.composite >= until


def missed_until(run: Run) -> bool:
    is_refining = run.options.iterations > 0 and not run.options.variants
    return is_refining and run.options.until is not None and not meets_until(run)


def fell_short(run: Run) -> bool:
    """Whether a process that made this run exits with a failure."""
    return run.status == "failed" or not run.iterations or missed_until(run)


def on_plateau(run: Run) -> bool:
    return bool(run.iterations) and len(run.iterations) - 1 - run.head.n >= PLATEAU


def awaits_first_landing(run: Run) -> bool:
    """A new file is worth having even if no iteration improved on its first draft."""
    has_variant = any(one.outcome == "offered" for one in run.lineage(run.head))
    is_wanted = run.seed.id not in run.turned_down and not has_variant
    return run.brief.target.kind == "seedless" and run.baseline_id == run.seed.id and is_wanted


def lands_by_itself(run: Run) -> Candidate | None:
    """The candidate that is applied without being asked for, if any."""
    if run.status != "done" or missed_until(run) or run.brief.target.kind == "pasted":
        return None
    if run.options.variants or run.options.iterations == 0:
        return None
    ranks_higher = not run.options.confirm and not run.is_below_baseline
    if run.has_gain and (run.verdict == "confirmed" or ranks_higher):
        return run.head
    return run.seed if awaits_first_landing(run) else None
