"""What a run is about: its criteria, its extent, and what it would do and cost."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import yaml

from bot.config.layers import pattern_for
from bot.markup import code, counted
from bot.measures.catalog import measures_of
from bot.measures.forecast import Estimate
from bot.report import wording
from bot.report.blocks import Block, Fold, Item, Listed, Paragraph, Verbatim
from bot.run.state import Run

_LISTED_PATHS = 10
_CRITERIA_SOURCES = {
    "config": "from the config",
    "comment": "from the command",
    "inferred": "proposed by the model",
}


def plan(run: Run, estimate: Estimate, *how_to_run: Block) -> list[Block]:
    options, low, high = run.options, estimate.low, estimate.high
    calls = f"{low.requests:,}" + ("" if low == high else f" to {high.requests:,}")
    cost = f"${low.cost_usd:.2f}" + ("" if low == high else f" to ${high.cost_usd:.2f}")
    threads = run.brief.threads
    copies = 3 + bool(options.score) + bool(options.application)
    lines = [
        f"{_rounds(run)} with `{options.model}`, judged by {wording.judges(run)}.",
        f"About {calls} model calls and {cost}, before caching and look-ups. "
        f"The budget is ${options.budget_usd:g}.",
        f"Runs `{options.setup}` (`setup`) at most {copies} times." if options.setup else "",
        *estimate.facts,
        "The preflight found that the scripts see the target." if run.sight == "seen" else "",
        *(f"Instruction: {instruction.text}" for instruction in run.brief.instructions),
        run.brief.guidance and f"Guidance: {run.brief.guidance}",
        *(f"Follows the style guide `{path}`." for path in run.brief.guides),
        f"Takes in {counted(len(threads), 'review thread')}." if threads else "",
        *run.notices,
    ]
    return [
        Paragraph(f"Plan for {wording.subject(run)}", "heading"),
        Listed("", [Item(line) for line in lines if line]),
        criteria(run),
        *extent(run),
        *how_to_run,
        Paragraph(f"So far: {wording.spend(run)}" if run.usage.requests else "", "footer"),
    ]


def _rounds(run: Run) -> str:
    options = run.options
    if options.variants:
        return counted(options.variants, "variant")
    if not options.iterations:
        return "No iteration, only a measurement,"
    rivals = f" of {options.candidates} candidates" if options.candidates > 1 else ""
    return counted(options.iterations, "iteration") + rivals


def criteria(run: Run) -> Block:
    options = run.options
    if not options.criteria and all(it.IS_OPINION for it in measures_of(run)):
        return Paragraph("none were given, so the model will propose some.", label="Criteria")
    items = []
    for name, ideal in options.criteria.items():
        title = f"{name} (primary)" if name == options.primary else name
        items.append(Item(ideal, title) if ideal else Item(title))
    return Listed("Criteria", items, f", {_CRITERIA_SOURCES[run.brief.criteria_from]}:")


def how_to_keep_criteria(run: Run, profile: str | None) -> list[Block]:
    brief, keep = run.brief, "To keep them for these files, add this to .github/simmer.yml"
    if brief.criteria_from != "inferred" or brief.target.kind == "pasted":
        return []
    config = Verbatim(criteria_as_config(run, profile), ".yaml")
    return [Fold(keep, [config])] if run.options.criteria else []


def criteria_as_config(run: Run, profile: str | None = None) -> str:
    """A profile, so that criteria which were written for some files judge no others."""
    target = run.brief.target
    keys: dict[str, object] = {"criteria": run.options.criteria}
    if profile is None:  # one that the config has already knows its files
        paths: Sequence[str] = target.named or target.paths
        if len(paths) > _LISTED_PATHS:
            patterns = sorted({_like(PurePosixPath(path)) for path in paths})
        else:
            patterns = [_pattern(path) for path in paths]
        keys = {"paths": patterns} | keys
        profile = re.sub(r"\W+", "-", PurePosixPath(paths[0]).stem.lower()).strip("-") or "files"
    config = {"profiles": {profile: keys}}
    return yaml.safe_dump(config, allow_unicode=True, sort_keys=False, width=1000)


def _pattern(path: str) -> str:
    """The pattern that matches this path alone."""
    return "*" if path == "." else pattern_for(path)


def _like(path: PurePosixPath) -> str:
    directory = "" if path.parent.name == "" else _pattern(str(path.parent))
    return f"{directory}/*{path.suffix}"


def extent(run: Run) -> list[Block]:
    """What is in scope, and what was left out."""
    target = run.brief.target
    scoped = "; ".join(
        f"{code(path)}, lines " + ", ".join(f"{start + 1}–{end}" for start, end in sections[:20])
        for path, sections in list(target.sections.items())[:20]
    )
    left = [Item(f"{code(path)}: {why}") for path, why in list(target.left_out.items())[:40]]
    if (more := len(target.left_out) - len(left)) > 0:
        left.append(Item(f"and {more:,} more"))
    scope = scoped and f"the changed sections only ({scoped}). `scope=file` lifts that."
    return [
        Paragraph(scope, label="Scope"),
        Listed(f"{counted(len(target.left_out), 'file')} left out", left, is_folded=True),
    ]
