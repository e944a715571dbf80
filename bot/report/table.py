"""The trajectory as rows of plain text, for Markdown and the terminal alike."""

from dataclasses import dataclass

from bot.run.state import Iteration, Run

SHOWN_ITERATIONS = 40

_FATES = {
    "regressed": "regressed, dropped",
    "tied": "no better, dropped",
    "vetoed": "vetoed",
    "duplicate": "a repeat, dropped",
    "unjudged": "unjudged, dropped",
}


@dataclass(frozen=True)
class Row:
    n: int
    scores: list[str]
    composite: str
    rest: list[str]
    is_best: bool


def headings(run: Run) -> list[str]:
    options = run.options
    optional = {
        "Checks": options.evaluator or options.validator or options.output_contract,
        "Metric": options.metric,
        "Config": options.search_space,
    }
    extra = [name for name, is_shown in optional.items() if is_shown]
    return ["Iter", *map(_title, options.criteria), "Composite", *extra, "Key change"]


def rows(run: Run) -> list[Row]:
    """A very long run shows its seed, its best and its latest iterations."""
    recent, best = len(run.iterations) - SHOWN_ITERATIONS, run.best
    return [
        _row(run, it, it.n == best) for it in run.iterations if it.n in (0, best) or it.n >= recent
    ]


def _row(run: Run, iteration: Iteration, is_best: bool) -> Row:
    options, facts = run.options, iteration.facts
    rest = []
    if options.evaluator or options.validator or options.output_contract:
        was_checked = facts.validation or facts.evaluation or iteration.judgement
        rest.append("fail" if iteration.failure else "pass" if was_checked else "–")
    if options.metric:
        rest.append("–" if facts.metric is None else f"{facts.metric:g}")
    if options.search_space:
        rest.append(iteration.config or "–")
    scores = iteration.scores
    return Row(
        n=iteration.n,
        scores=[str(scores.get(name, "–")) for name in options.criteria],
        composite="–" if iteration.composite is None else f"{iteration.composite:.1f}",
        rest=[*rest, _key_change(iteration)],
        is_best=is_best,
    )


def _key_change(iteration: Iteration) -> str:
    notes = [_FATES.get(iteration.outcome, "")]
    if iteration.rejudged:
        notes.append(f"judged again: {iteration.rejudged.composite:.1f}")
    note = "; ".join(filter(None, notes))
    return f"{iteration.key_change} ({note})" if note else iteration.key_change


def _title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
