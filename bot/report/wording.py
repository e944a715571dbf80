"""What is said about a run, in plain text. Backticks mark code."""

from bot.loop.events import Phase
from bot.loop.stop_rules import meets_until, missed_until
from bot.markup import counted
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
    if meets_until(run) and len(run.iterations) == 1:
        return f"Nothing to do: {_baseline(run)} already meets the bar"
    bar = f"The bar (`until: {_until(run)}`) was not met. " if missed_until(run) else ""
    if run.verdict == "no_improvement":
        return f"{bar}No improvement on {_baseline(run)}"
    label = "Confirmed gain" if run.verdict == "confirmed" else "Gain not confirmed"
    return f"{bar}{label}: {_gain(run)}"


def explanation(run: Run) -> str:
    parts = [run.ending]
    tried = {one.outcome for one in run.candidates if one.n > run.baseline.n}
    if tried and tried <= {"missing", "unjudged"}:
        parts.append("The model produced nothing that could be compared.")
    if run.confirmation:
        parts.append(run.confirmation.detail)
    elif run.status == "done" and run.verdict == "unconfirmed":
        parts.append("Confirmation is off, so this rests on one measurement and may be noise.")
    return " ".join(filter(None, parts))


def last_failure(run: Run) -> str:
    """The check that the best candidate fails, or else what keeps it from `until`."""
    if not run.iterations or not (judged := run.head.latest):
        return ""
    if run.head.failure or not missed_until(run):
        return run.head.failure
    weakest = min(judged.scores, key=judged.scores.__getitem__)
    return f"The composite is {judged.composite:.2f}. Weakest is {weakest}: " + judged.opinions[
        0
    ].evidence.get(weakest, "")


def why_it_waits(run: Run) -> str:
    if run.status != "done":
        return "a run that did not finish never lands by itself"
    if missed_until(run):
        return "the bar was not met"
    if run.verdict != "confirmed" and run.options.confirm:
        return "only a confirmed gain lands by itself"
    return "`apply` is `manual`"


def caveats(run: Run) -> list[str]:
    notes = list(run.notices)
    for it in run.candidates:
        if it.outcome in ("vetoed", "unjudged", "missing"):
            notes.append(f"Iteration {it.id} was dropped: {it.reason}.")
        if it.latest and it.latest.absent:
            notes.append(
                f"Iteration {it.id} was scored by {len(it.latest.opinions)} judges: "
                f"{' and '.join(it.latest.absent)} gave no verdict."
            )
    return notes[-15:]


def activity(run: Run, phase: Phase) -> str:
    n = len(run.iterations)
    if phase == "setting up":
        return "Setting up"
    if phase == "confirming":
        return "Confirming the gain"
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
    if run.options.evaluator:
        cost += ", not counting what the evaluator spends"
    parts = (
        f"{minutes} min {seconds} s" if minutes else f"{seconds} s",
        counted(usage.requests, "model call"),
        f"{usage.all_input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out",
        cost,
    )
    return " · ".join(parts)


def subject(run: Run) -> str:
    target = run.brief.target
    if target.kind == "pasted":
        return "the pasted text"
    if len(target.paths) <= 3:
        return ", ".join(f"`{path}`" for path in target.paths)
    return f"`{target.paths[0]}` and {len(target.paths) - 1} more files"


def judges(run: Run) -> str:
    if run.judging != "board":
        return "a single judge"
    return f"a board ({', '.join(lens.name for lens in run.panel)})" if run.panel else "a board"


def _until(run: Run) -> str:
    until = run.options.until
    return until if isinstance(until, str) else f"{until:g}"


def _baseline(run: Run) -> str:
    if run.baseline.n:
        return f"iteration {run.baseline.id}"
    return "the first draft" if run.brief.target.kind == "seedless" else "the original"


def _gain(run: Run) -> str:
    old, new = run.baseline, run.head
    parts = []
    if old.failure and not new.failure:
        parts.append("the checks now pass")
    if old.evidence.metric != new.evidence.metric and None not in (
        old.evidence.metric,
        new.evidence.metric,
    ):
        parts.append(f"metric {old.evidence.metric:g} → {new.evidence.metric:g}")
    if old.latest and new.latest and old.latest.by == new.latest.by:
        if primary := run.options.primary:
            parts.append(f"{primary} {old.latest.scores[primary]} → {new.latest.scores[primary]}")
        parts.append(f"composite {old.latest.composite:.1f} → {new.latest.composite:.1f}")
    return f"{', '.join(parts)} (iteration {new.id})" if parts else f"iteration {new.id}"
