"""What a run has to tell beside its verdict, as plain text, for comments and the terminal alike."""

import re
from typing import Any, Literal

from bot.evaluate.cases.placeholders import DOUBLED
from bot.markup import code, one_line
from bot.measures.catalog import failure, measures_of
from bot.measures.measure import Measure
from bot.report import table, wording
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.target.sections import is_prose

_MOST_QUESTIONS = 10
_PROMPT_PATH = re.compile(r"(?<![a-z])prompts?(?![a-z])|\.prompty$", re.IGNORECASE)
_PROMPT_OPENING = re.compile(r"(?m)^You are an? ")

Fulfilment = Literal["Met", "Not met", "Not checked"]


def hold(run: Run) -> str:
    """For a held result: the part of the reason that the headline had no room for."""
    if not (run.confirmation and (because := run.confirmation.held_because)):
        return ""
    headline = wording.headline(run)
    unsaid = (part for part in because.rstrip(".").split(". ") if part not in headline)
    return ". ".join((*unsaid, "Read the change yourself before you take it."))


def checked(run: Run) -> list[str]:
    """A line for each measure, and then what nothing checked."""
    lines = [f"{measure.title}: {_what_it_found(run, measure)}" for measure in measures_of(run)]
    unseen = map(code, run.confirmation.unseen if run.confirmation else ())
    standings = instructions(run, run.head)
    untold = (
        f"“{one_line(text, 100)}”" for standing, text in standings if standing == "Not checked"
    )
    if unchecked := [*unseen, *untold]:
        lines.append(f"Nothing checked {', '.join(unchecked)}.")
    if all(it.IS_OPINION for it in measures_of(run)):
        lines.append("Nothing was run.")
    return lines


def _what_it_found(run: Run, measure: Measure[Any]) -> str:
    if found := wording.findings(run).get(measure.name):
        return found.said
    if not (measure.cell(run.head) or measure.cell(run.baseline)):
        return "Not checked."
    figures = measure.from_to(run.head, run.baseline)
    if run.has_gain:
        return f"During the search only: {figures}."
    return f"For {wording.baseline_name(run)}: {figures}."


def measured(run: Run, candidate: Candidate) -> dict[str, str]:
    return table.measured(run, candidate) | {"Failure": failure(run, candidate)}


def instructions(run: Run, candidate: Candidate) -> list[tuple[Fulfilment, str]]:
    judged = candidate.latest
    # A judgement from before the instructions changed numbers them differently.
    current = judged if judged and judged.by == run.judged_by else None
    standings: dict[bool | None, Fulfilment] = {True: "Met", False: "Not met", None: "Not checked"}
    return [
        (standings[current.meets(number) if current else None], instruction.text)
        for number, instruction in enumerate(run.brief.instructions, 1)
    ]


def questions(run: Run) -> list[str]:
    """Those that the generator asked during the latest command."""
    made = (one for one in run.candidates if one.n >= run.resumed_at or run.resumed_at == 1)
    asked = {question.casefold(): question for one in made for question in one.questions}
    return list(asked.values())[-_MOST_QUESTIONS:]


def next_move(run: Run) -> str:
    """The judges' advice on the head, unless a candidate has followed it and was dropped."""
    if run.offers_variants or not run.head.latest:
        return ""
    advice = run.head.latest.asi or ""
    taken = {one.id for one in run.lineage(run.head)}
    for one in run.candidates:
        if one.id in taken or one.outcome in ("missing", "unjudged", "offered", "outranked"):
            continue
        followed = run.candidate(one.parent).latest if one.parent else None
        tried = (one.key_change, followed.asi or "" if followed else "")
        if _words(advice) in map(_words, tried):
            return ""
    return advice


def alternatives(run: Run) -> list[Candidate]:
    """What a person can take in place of the head: the variants on offer, or else the rivals."""
    if run.offers_variants:
        return [one for one in run.variants if one.outcome == "offered"]
    latest = run.iterations[0 if run.resumed_at == 1 else run.resumed_at :]
    rivals = (one for it in latest if not it.are_variants for one in it.rivals)
    return [one for one in rivals if one.digest and one.outcome != "duplicate"]


def variant_letter(variant: Candidate) -> str:
    return variant.id[-1].upper()


def is_prompt_that_was_only_read(run: Run) -> bool:
    if len(run.head.files) != 1 or not all(it.IS_OPINION for it in measures_of(run)):
        return False
    ((path, text),) = run.head.files.items()
    is_named_so = _PROMPT_PATH.search(path) and (is_prose(path) or "prompt" in path.split(".")[-1])
    reads_so = _PROMPT_OPENING.search(text[:300]) and (is_prose(path) or DOUBLED.names(text))
    return bool(is_named_so or reads_so)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
