"""What is said about a run, in plain text. Backticks mark code."""

from bot.loop.events import Phase
from bot.loop.stop_rules import has_nothing_to_mend, meets_until, missed_until
from bot.markup import counted, one_line
from bot.measures.catalog import failure, measures_of
from bot.run.candidate import Candidate
from bot.run.findings import Finding
from bot.run.state import Run

_ENDINGS = {"stopped": "Stopped", "out_of_budget": "Out of budget", "failed": "Failed"}


def headline(run: Run) -> str:
    """The verdict in one line."""
    if run.status in _ENDINGS:
        if not run.iterations:
            return f"{_ENDINGS[run.status]} before anything was scored"
        if not run.has_gain:
            return f"{_ENDINGS[run.status]}, with no improvement so far"
        return f"{_ENDINGS[run.status]}. Best so far, not confirmed: {_gain(run)}"
    if run.offers_variants:
        offered = sum(one.outcome == "offered" for one in run.variants)
        return f"{counted(offered, 'variant')} to choose from"
    if run.options.iterations == 0:
        return f"Measured only: {_figures(run, run.head)}"
    if has_nothing_to_mend(run):
        return "Nothing to do: the checks already pass"
    if meets_until(run) and len(run.iterations) == 1:
        return f"Nothing to do: {baseline_name(run)} already meets the bar"
    bar = f"The bar (`until: {_until(run)}`) was not met. " if missed_until(run) else ""
    if run.verdict == "no_improvement":
        return f"{bar}No improvement on {baseline_name(run)}"
    if run.verdict == "confirmed":
        return f"{bar}Confirmed gain: {_gain(run)}"
    if (found := run.confirmation) is None:
        return f"{bar}Gain not confirmed, as confirmation is off: {_gain(run)}"
    reason = one_line(found.held_because.split(". ")[0], 250)
    figures = f": {_gain(run)}" if found.missing in ("gain", "held back") else ""
    return f"{bar}Gain not confirmed (rule: {found.missing}), as {reason}{figures}"


def icon(run: Run) -> str:
    if run.status != "done":
        return {"stopped": "⏹️", "out_of_budget": "💸"}.get(run.status, "❌")
    if missed_until(run):
        return "❌"
    return {"confirmed": "✅", "unconfirmed": "⚠️"}.get(run.verdict or "", "➖")


def explanation(run: Run) -> str:
    parts = [run.ending]
    tried = {one.outcome for one in run.candidates if one.n > run.baseline.n}
    if tried and tried <= {"missing", "unjudged"}:
        parts.append("The model produced nothing that could be compared.")
    is_off = not (run.confirmation or run.offers_variants)
    if run.status == "done" and run.verdict == "unconfirmed" and is_off:
        parts.append("Confirmation is off, so this rests on one measurement and may be noise.")
    return " ".join(filter(None, parts))


def last_failure(run: Run) -> str:
    """The check that the best candidate fails, or else what keeps it from `until`."""
    if not run.iterations or not (judged := run.head.latest):
        return ""
    if (failed := failure(run, run.head)) or not missed_until(run) or not judged.scores:
        return failed
    weakest = min(judged.scores, key=judged.scores.__getitem__)
    evidence = judged.opinions[0].evidence.get(weakest, "")
    return f"The composite is {judged.composite:.2f}. Weakest is {weakest}: {evidence}"


def why_it_waits(run: Run) -> str:
    if run.offers_variants:
        return "the choice is yours"
    if run.options.iterations == 0:
        return "`iterations=0` only measures"
    if run.status != "done":
        return "a run that did not finish never lands by itself"
    if missed_until(run):
        return "the bar was not met"
    if run.verdict != "confirmed" and (run.options.confirm or run.confirmation):
        return "only a confirmed gain lands by itself"
    return f"`apply` is `{run.options.apply}`"


def caveats(run: Run) -> list[str]:
    notes = list(run.notices)
    for it in run.candidates:
        if it.outcome in ("vetoed", "unjudged", "missing") or (
            it.outcome == "regressed" and not it.judgement
        ):
            notes.append(f"Iteration {it.id} was dropped: {it.reason}.")
        if it.latest and it.latest.absent:
            notes.append(
                f"Iteration {it.id} was scored by {len(it.latest.opinions)} judges: "
                f"{' and '.join(it.latest.absent)} gave no verdict."
            )
    return notes[-15:]


def activity(run: Run, phase: Phase) -> str:
    n = len(run.iterations)
    if phase in ("setting up", "running cases"):
        return phase.capitalize()
    if phase == "confirming":
        return "Confirming the gain"
    if phase == "judging again":
        return "Judging an earlier version again"
    if n > run.planned:
        return f"{phase.capitalize()} the best so far"
    return f"{phase.capitalize()} " + (f"iteration {n} of {run.planned}" if n else "the seed")


def spend(run: Run) -> str:
    usage = run.usage
    minutes, seconds = divmod(round(run.seconds), 60)
    cached = f" ({usage.cache_read_tokens:,} from cache)" if usage.cache_read_tokens else ""
    cost = (
        f"${usage.cost_usd:.2f}" if usage.cost_usd >= 0.005 or not usage.cost_usd else "under $0.01"
    )
    if not usage.price_known:
        cost += " at an assumed high price, since the model's own is not known"
    if uncounted := {it.UNCOUNTED for it in measures_of(run) if it.UNCOUNTED and not it.profile}:
        cost += f", not counting {' or '.join(sorted(uncounted))}"
    parts = (
        f"{minutes} min {seconds} s" if minutes else f"{seconds} s",
        counted(usage.requests, "model call"),
        f"{usage.all_input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out",
        cost,
    )
    since = f"; ${usage.cost_usd - run.spent_before:.2f} of that by this command"
    return " · ".join(parts) + (since if run.spent_before else "")


def subject(run: Run) -> str:
    target = run.brief.target
    if target.kind == "pasted":
        return "the pasted text"
    if len(target.paths) <= 3:
        return ", ".join(f"`{path}`" for path in target.paths)
    return f"`{target.paths[0]}` and {len(target.paths) - 1} more files"


def judges(run: Run) -> str:
    if run.judging != "board":
        if run.brief.scripts_decide:
            return "the scripts and one reviewer"
        return "a single judge" if run.is_advised else "the cases and one reviewer"
    return f"a board ({', '.join(lens.name for lens in run.panel)})" if run.panel else "a board"


def _until(run: Run) -> str:
    until = run.options.until
    return until if isinstance(until, str) else f"{until:g}"


def baseline_name(run: Run) -> str:
    if run.baseline.n:
        return f"iteration {run.baseline.id}"
    return "the first draft" if run.brief.target.kind == "seedless" else "the original"


def _gain(run: Run) -> str:
    figures = _figures(run, run.baseline)
    return f"{figures} (iteration {run.head.id})" if figures else f"iteration {run.head.id}"


def _figures(run: Run, before: Candidate) -> str:
    """What each of the run's own measures has to say of the head, beside `before`."""
    found = findings(run)
    changes = (
        (it.name in found and found[it.name].change) or it.change(run.head, before)
        for it in measures_of(run)
        if not it.profile
    )
    return ", ".join(filter(None, changes))


def findings(run: Run) -> dict[str, Finding]:
    return run.confirmation.findings if run.confirmation else run.survey or {}
