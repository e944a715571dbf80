"""When a run ends, and what may happen then without anyone asking."""

from bot.evaluate.detect_evaluator import asks_only_for_tests, needs_tests
from bot.measures.catalog import failure, measures_of
from bot.measures.ranking import is_below_baseline
from bot.run.candidate import Candidate, Iteration
from bot.run.state import Run

PLATEAU = 3


def reason_to_stop(run: Run) -> str | None:
    """None to go on. The reason is empty if the run has simply had its iterations."""
    has_tried = len(run.iterations) > run.resumed_at
    if not _is_refining(run):
        return "" if has_tried or run.options.iterations == 0 else None
    if has_nothing_to_mend(run):
        return (
            "No model was called. If they fail elsewhere, compare `evaluator` with what runs there."
        )
    if has_tried and (wrong_test := _wrong_test(run.iterations[-1])):
        return f"The generator holds that a test is wrong: {wrong_test}"
    judged = run.head.latest
    owes_work = (judged and judged.unmet) or (run.has_new_words and not has_tried)
    is_sent_back = run.head_shortfall and run.head_shortfall.goes_back
    if judged and not (owes_work or is_sent_back or failure(run, run.head)):
        if meets_until(run):
            return "The bar that `until` sets is met."
        is_mended = has_tried and failure(run, run.baseline) and needs_tests(run.brief.guidance)
        if is_mended and run.options.until is None:
            return "The checks pass, as was asked."
        has_room = any(it.has_room(run.head) for it in measures_of(run) if not it.profile)
        if run.brief.scripts_decide and has_tried and not has_room:
            return "The checks pass."
        if not (run.is_advised or has_room or judged.defects):
            return "It passes every shown case that it was run on."
        if judged.composite == 10 and not (has_room or judged.defects):
            return "The score is perfect."
        # Whoever asks for more has seen that the judges were content, and a measure with room gives
        # the generator something to work on without them.
        deserves_a_try = not has_tried and (run.resumed_at != 1 or has_room)
        is_content = run.is_advised and judged.asi == "" and not judged.defects
        if is_content and not (judged.is_unread or deserves_a_try):
            return "The judging found nothing more worth changing."
    return "" if len(run.iterations) > run.planned else None


def _is_refining(run: Run) -> bool:
    """As against only measuring, or offering variants."""
    return run.options.iterations > 0 and not run.options.variants


def has_nothing_to_mend(run: Run) -> bool:
    """All that was asked is that the checks pass, and on the seed they do."""
    seed = run.seed if run.iterations else run.unjudged_seed
    is_plain = _is_refining(run) and run.options.until in (None, "pass")
    is_all = not any(one.given_at for one in run.brief.instructions)
    if not (seed and is_plain and is_all and asks_only_for_tests(run.brief.guidance)):
        return False
    checks = (it for it in measures_of(run) if it.IS_REPEATABLE)
    return not (seed.latest or run.iterations[1:] or any(it.failure(seed) for it in checks))


def _wrong_test(last: Iteration) -> str:
    """A rival that was kept without touching the test has shown otherwise."""
    heard = [last.leader] if last.leader.kept else last.candidates
    return next((one.wrong_test for one in heard if one.wrong_test), "")


def meets_until(run: Run) -> bool:
    until = run.options.until
    if until and has_nothing_to_mend(run):
        return True
    if until is None or not run.iterations or failure(run, run.head) or not run.head.latest:
        return False
    return until == "pass" or run.head.latest.composite >= until


def missed_until(run: Run) -> bool:
    return _is_refining(run) and run.options.until is not None and not meets_until(run)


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
    if not _is_refining(run):
        return None
    ranks_higher = not (run.options.confirm or run.confirmation or is_below_baseline(run))
    if run.has_gain and (run.verdict == "confirmed" or ranks_higher):
        return run.head
    is_held = run.confirmation and run.confirmation.missing not in ("", "gain")
    return run.seed if awaits_first_landing(run) and not is_held else None
