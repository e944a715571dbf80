"""The parts of a prompt that several roles share. All outside text goes through `quoted`."""

import json
from functools import cache
from importlib.resources import files

from bot.markup import head_and_tail, joined, quoted
from bot.run.brief import Brief
from bot.run.state import Run

_DIFF_CHARACTERS = 20_000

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
    """What every role is told. Nothing in it says what the files looked like before."""
    options = brief.options
    criteria = "\n".join(
        f"- {name}{' (primary: it outranks the others)' if name == options.primary else ''}"
        + (f": {ideal}" if ideal else "")
        for name, ideal in (options.criteria or brief.unscored_criteria).items()
    )
    instructions = "\n".join(f"{n}. {one.text}" for n, one in enumerate(brief.instructions, 1))
    whose = " (a model's proposal, and no request of the owner's)" * (
        brief.criteria_from == "inferred"
    )
    contract = options.output_contract
    threads = "\n\n".join(
        f"Thread {number}, on {thread.path}, line {thread.line or 'unknown'}:\n{thread.text}"
        for number, thread in enumerate(brief.threads, 1)
    )
    guides = [
        quoted("guide", text, path)
        for path, text in brief.guides.items()
        if path not in brief.target.paths
    ]
    return joined(
        f"The artifact is {_KINDS[brief.target.kind]}.",
        section(f"The criteria, each with what the ideal looks like{whose}:", "criteria", criteria),
        section(
            "The owner's instructions. Each is a requirement, and the later wins in a conflict:",
            "instructions",
            instructions,
        ),
        section("The owner's guidance, which binds every role:", "guidance", brief.guidance),
        section("Background:", "background", options.background),
        joined("The repository's style guide:", *guides) if guides else "",
        section(
            "The contract that valid output must meet:",
            "contract",
            contract if isinstance(contract, str) else json.dumps(contract),
        ),
        section("The options that may be explored:", "search-space", options.search_space),
        section("Reviewers' open requests:", "threads", threads),
        section("What maintainers said about it, for context:", "conversation", brief.remarks),
        section(
            "The pull request that it belongs to, for context:",
            "pull-request",
            joined(brief.title, brief.description),
        ),
    )


def provenance(run: Run) -> str:
    """For the roles that may know which version is the newer: where it came from."""
    brief = run.brief
    variants = dict.fromkeys(name for one in brief.instructions for name in one.refers_to)
    referred = (
        section(
            f"Variant {variant.id[-1].upper()} ({variant.key_change}), which an instruction "
            "refers to, differs from the seed like this:",
            "variant",
            head_and_tail(run.patch(run.seed.files, variant.files), _DIFF_CHARACTERS),
        )
        for variant in map(run.candidate, variants)
    )
    diffs = "\n".join(
        f"--- {path}\n{_without_repeats(path, diff, brief)}" for path, diff in brief.diffs.items()
    )
    return joined(
        section(
            "The pull request's own change:",
            "pull-request-diff",
            head_and_tail(diffs, _DIFF_CHARACTERS),
        ),
        section(
            "The owner turned these changes down. Do not bring them back:",
            "declined",
            "\n".join(brief.declined),
        ),
        *referred,
    )


def section(heading: str, kind: str, text: str) -> str:
    return f"{heading}\n{quoted(kind, text)}" if text.strip() else ""


def _without_repeats(path: str, diff: str, brief: Brief) -> str:
    """A role has the target's files, so it needs only where the change is and what it removed."""
    if path not in brief.target.paths:
        return diff
    rows = [row for row in diff.split("\n") if row.startswith(("@@", "+", "-"))]
    if diff.startswith("@@ -0,0 "):
        return "(a new file)"
    return "\n".join(row if len(row) <= 60 or row[0] != "+" else f"{row[:60]}…" for row in rows)
