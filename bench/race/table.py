"""The results as Markdown tables. A mean is given only where nothing is missing from it."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from itertools import product
from statistics import fmean

from bench.race.intervals import Scores, chance_of_loss, paired_interval
from bench.race.race import Result
from bot.evaluate.cases.confirmation import SIGNIFICANCE

Place = tuple[str, int, str]  # a task's name, a seed, and an arm or one of the two columns below
START, LANDS = "start", "simmer lands"
_COSTS = ("Case runs", "Case tokens", "Optimiser calls", "Optimiser tokens", "Prompt characters")


def costs_table(results: Mapping[Place, Result]) -> str:
    costs = {
        place: (*astuple(result.counts), sum(map(len, result.winner.prompts)))
        for place, result in results.items()
    }
    rows = [
        [*map(str, place), *(f"{it:,}" for it in costs[place]), result.winner.verdict]
        for place, result in results.items()
    ]
    tasks, seeds, arms = _axes(list(results))
    for arm in arms:
        places = list(product(tasks, seeds, [arm]))
        if len(places) > 1 and all(place in costs for place in places):
            columns = zip(*(costs[place] for place in places), strict=True)
            rows.append(["Mean", "all", arm, *(f"{fmean(it):,.0f}" for it in columns), ""])
    return _markdown(["Task", "Seed", "Arm", *_COSTS, "Verdict"], rows)


def scores_table(scores: Mapping[Place, Scores]) -> str:
    tasks, seeds, columns = _axes(list(scores))
    rivals = [it for it in columns if it not in (START, "simmer", LANDS)]

    def cells(tasks: Sequence[str], seeds: Sequence[int]) -> list[str]:
        # Every seed meets the same cases, so a case counts once, with its mean over the seeds.
        whole = {
            column: [_by_case([scores[task, seed, column] for seed in seeds]) for task in tasks]
            for column in columns
            if all(place in scores for place in product(tasks, seeds, [column]))
        }
        return [
            *(f"{fmean(map(fmean, whole[it])):.1%}" if it in whole else "" for it in columns),
            *(_lead(whole.get("simmer"), whole.get(rival)) for rival in rivals),
        ]

    rows = []
    for task in tasks:
        for seed in seeds:
            loss = _loss(scores.get((task, seed, LANDS)), scores.get((task, seed, START)))
            rows.append([task, str(seed), *cells([task], [seed]), loss])
        if len(seeds) > 1:
            rows.append([task, "all", *cells([task], seeds), ""])
    leads = (f"simmer less {rival} (95% interval)" for rival in rivals)
    heading = ["Test score", "Seed", *columns, *leads, "What lands is worse than the start"]
    return _markdown(heading, [*rows, ["Mean", "all", *cells(tasks, seeds), ""]])


def _axes(places: Sequence[Place]) -> tuple[list[str], list[int], list[str]]:
    return (
        list(dict.fromkeys(task for task, _, _ in places)),
        list(dict.fromkeys(seed for _, seed, _ in places)),
        list(dict.fromkeys(arm for _, _, arm in places)),
    )


def _by_case(repeats: Sequence[Scores]) -> Scores:
    return [fmean(scores) for scores in zip(*repeats, strict=True)]


def _lead(ours: Sequence[Scores] | None, theirs: Sequence[Scores] | None) -> str:
    if not (ours and theirs):
        return ""
    lead = paired_interval(list(zip(ours, theirs, strict=True)))
    return f"{lead.difference * 100:+.1f} points ({lead.low * 100:+.1f} to {lead.high * 100:+.1f})"


def _loss(new: Scores | None, old: Scores | None) -> str:
    if not (new and old):
        return ""
    chance = chance_of_loss(new, old)
    return f"{'yes' if chance <= SIGNIFICANCE else 'no'} (p = {chance:.3f})"


def _markdown(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    lines = [heading, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
