"""The parts of a prompt that several roles share. All outside text goes through `quoted`."""

import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from bot.evaluate.evidence import Evidence
from bot.git.files import Files, changed_paths, plain
from bot.markup import quoted
from bot.run.brief import Brief
from bot.target.boundary import Boundary

INLINE_CHARACTERS = 200_000

_KINDS = {
    "file": "one file",
    "workspace": "a workspace of files",
    "pasted": "a piece of text",
    "seedless": "one new file",
}


@cache
def prompt(*names: str) -> str:
    directory = files("bot.roles") / "prompts"
    return "\n".join((directory / f"{name}.md").read_text("utf-8") for name in names)


def task(brief: Brief) -> str:
    options = brief.options
    criteria = "\n".join(
        f"- {name}{' (primary: it outranks the others)' if name == options.primary else ''}"
        + (f": {ideal}" if ideal else "")
        for name, ideal in options.criteria.items()
    )
    contract = options.output_contract
    threads = "\n\n".join(
        f"Thread {number}, on {thread.path}, line {thread.line or 'unknown'}:\n{thread.text}"
        for number, thread in enumerate(brief.threads, 1)
    )
    return paragraphs(
        f"The artifact is {_KINDS[brief.target.kind]}.",
        section("The criteria, each with what the ideal looks like:", "criteria", criteria),
        section("The owner's guidance, which binds every role:", "guidance", brief.guidance),
        section("Background:", "background", options.background),
        section(
            "The contract that valid output must meet:",
            "contract",
            contract if isinstance(contract, str) else json.dumps(contract),
        ),
        section("The options that may be explored:", "search-space", options.search_space),
        section("Reviewers' open requests:", "threads", threads),
        section(
            "The pull request that it belongs to, for context:",
            "pull-request",
            paragraphs(brief.title, brief.description),
        ),
    )


def show_files(kind: str, boundary: Boundary, candidate: Files, paths: Iterable[str]) -> str:
    """As many as fit; the rest are named, for `read_file`."""
    shown, unshown, room = [], [], INLINE_CHARACTERS
    for path in paths:
        if path not in candidate:
            shown.append(quoted(f"{kind}-deleted", "This file is deleted.", path))
        elif room <= 0:
            unshown.append(path)
        else:
            room -= len(candidate[path])
            shown.append(quoted(kind, plain(candidate[path]), path))
            shown += _open_sections(boundary, path, candidate[path])
    more = section("Not shown here; read them as needed:", "paths", "\n".join(unshown))
    return paragraphs(*shown, more)


def show_difference(kind: str, boundary: Boundary, before: Files, after: Files) -> str:
    return show_files(kind, boundary, after, changed_paths(before, after))


def show_evidence(evidence: Evidence, whose: str) -> str:
    results = (("validate", evidence.validation), ("the evaluator", evidence.evaluation))
    return paragraphs(
        *(
            f"On {whose}, {name} exited with status {result.status}:\n"
            + quoted("output", result.output)
            for name, result in results
            if result and (result is evidence.evaluation or not result.passed)
        )
    )


def section(heading: str, kind: str, text: str) -> str:
    return f"{heading}\n{quoted(kind, text)}" if text.strip() else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _open_sections(boundary: Boundary, path: str, text: str) -> list[str]:
    if path not in boundary.sections:
        return []
    parts = boundary.in_scope(path, text) or []
    heading = "Only these sections of that file are open. Judge or edit them, and nothing else:"
    return [heading, *(quoted("open-section", part) for part in parts)]
