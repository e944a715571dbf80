"""The results as Markdown tables."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from bench.race.intervals import Passes, paired_interval
from bench.race.race import Result

Entry = tuple[str, str]  # a task's name and an arm's
COLUMNS = (
    "Task",
    "Arm",
    "Held back",
    "Case runs",
    "Case tokens",
    "Optimiser calls",
    "Optimiser tokens",
    "Prompt characters",
    "Verdict",
)


def results_table(results: Mapping[Entry, Result]) -> str:
    rows = [
        [
            *entry,
            f"{fmean(result.held_back):.1%} of {len(result.held_back)}",
            f"{result.counts.case_runs:,}",
            f"{result.counts.case_tokens:,}",
            f"{result.counts.optimiser_calls:,}",
            f"{result.counts.optimiser_tokens:,}",
            f"{len(result.winner.prompt):,}",
            result.winner.verdict,
        ]
        for entry, result in results.items()
    ]
    return _markdown(COLUMNS, rows)


def final_table(scores: Mapping[Entry, Passes]) -> str:
    """A mean is given only where every task has a result."""
    tasks = list(dict.fromkeys(task for task, _ in scores))
    arms = list(dict.fromkeys(arm for _, arm in scores))
    rivals = [arm for arm in arms if arm != "simmer"]

    def row(label: str, over: Sequence[str]) -> list[str]:
        whole = {
            arm: [scores[task, arm] for task in over]
            for arm in arms
            if all((task, arm) in scores for task in over)
        }
        return [
            label,
            *(f"{fmean(map(fmean, whole[arm])):.1%}" if arm in whole else "" for arm in arms),
            *(_lead(whole.get("simmer"), whole.get(arm)) for arm in rivals),
        ]

    heading = ["Test accuracy", *arms, *(f"simmer less {arm} (95% interval)" for arm in rivals)]
    return _markdown(heading, [*(row(task, [task]) for task in tasks), row("Mean", tasks)])


def _lead(ours: Sequence[Passes] | None, theirs: Sequence[Passes] | None) -> str:
    if not (ours and theirs):
        return ""
    lead = paired_interval(list(zip(ours, theirs, strict=True)))
    return f"{lead.difference * 100:+.1f} points ({lead.low * 100:+.1f} to {lead.high * 100:+.1f})"


def _markdown(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    lines = [heading, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
