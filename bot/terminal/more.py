"""`simmer run --more`: goes on from the records."""

import re
from dataclasses import replace
from pathlib import Path

from bot.config.layers import options_for
from bot.errors import Refusal
from bot.hosts.continuing import RESTARTED, go_on, keys_for_more
from bot.hosts.starting import with_criteria_of, with_instructions_of
from bot.markup import joined
from bot.report import wording
from bot.run.state import Run
from bot.terminal.local_records import LocalRecords
from bot.terminal.new_run import LocalRun, Project, Selection, located_keys, new_run, select
from bot.terminal.order import LocalOrder

_CHOICE = re.compile(r"([a-h]|\d{1,6}[a-h])\s*(?:[,:]\s*|\.?$)", re.IGNORECASE)


def more(order: LocalOrder, project: Project) -> LocalRun:
    if "criteria" in order.keys:
        raise Refusal(
            f"`--criteria` cannot change in the middle of a run. {LocalRecords.start_anew}"
        )
    asked = select(order, project) if order.paths else None
    records = LocalRecords(project, _records_directory(project, asked))
    run, earlier = records.run, records.selection
    if asked and (asked.paths or asked.profile) != (earlier.paths or earlier.profile):
        raise Refusal(
            f"The last run was of {wording.subject(run)}. To go on with it, leave out the path."
        )
    keys = keys_for_more(earlier.keys, located_keys(order, project.root))
    selection = replace(earlier, keys=keys)
    name, words = named_choice(run, order.guidance)
    if opened := go_on(project.place(selection), records, name, words):
        return LocalRun(*opened, selection)
    fresh = new_run(project, selection, joined(run.brief.guidance, words))
    brief = with_instructions_of(run.brief, fresh.run.brief)
    if run.brief.criteria_from != "config" and not brief.options.criteria:
        brief = with_criteria_of(run.brief, brief)
    again = replace(fresh.run, brief=brief, held_back_misses=run.held_back_misses)
    return replace(fresh, run=again.noting(RESTARTED))


def named_choice(run: Run, words: str) -> tuple[str, str]:
    """The variant or rival that the words start with, as in "B, shorter", and the other words."""
    match = _CHOICE.match(words.strip())
    if match is None or (match[1].isalpha() and not run.variants):
        return "", words
    return match[1].lower(), words.strip()[match.end() :]


def _records_directory(project: Project, asked: Selection | None) -> Path:
    """With no path to say which profile is meant, that of the latest run."""
    config = project.config
    names = [options_for(config, asked.profile).output_dir] if asked else project.output_dirs()
    found = [file for name in names if (file := project.root / name / "run.json").is_file()]
    if not found:
        raise Refusal(f"There is no run in `{names[0]}` to go on with. {LocalRecords.start_anew}")
    return max(found, key=lambda file: file.stat().st_mtime).parent
