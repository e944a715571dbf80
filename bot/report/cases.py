"""The cases that a result lists, as plain text. They are all shown cases, never held-back ones."""

from dataclasses import dataclass

from bot.evaluate.cases.findings import Example
from bot.markup import counted
from bot.run.state import Run

DRAFTED_NOTE = (
    "These cases are model-written. Check them, save them in the repository, and name the file "
    "under `cases` in the config."
)


@dataclass(frozen=True)
class Entry:
    line: int
    input: str
    facts: dict[str, str]  # by label


@dataclass(frozen=True)
class Listing:
    title: str
    entries: list[Entry]


def comparison(run: Run) -> str:
    """What `iterations=0` found. In any other run, the confirmation says it."""
    findings = run.case_findings
    if run.options.iterations or not (findings and (counts := findings.counts)):
        return ""
    errors = "".join(f" {remark}" for remark in counts.remarks(findings.has_before))
    cases = counted(counts.cases + counts.left_out, "case")
    hidden = f" The {findings.held_back:,} that are held back are counted, and never listed."
    hidden = hidden if findings.held_back else ""
    if not findings.has_before:
        return f"The prompt ran on all {cases}.{errors}{hidden}"
    return (
        f"Both prompts ran on all {cases}. This one fixes {counts.fixed:,} "
        f"and breaks {counts.broken:,}.{errors}{hidden}"
    )


def listings(run: Run) -> list[Listing]:
    findings = run.case_findings
    if findings is None:
        return []
    broken = f"Broken: {counted(findings.broken_count, 'shown case')}"
    if findings.broken_count > len(findings.broken):
        broken += f", of which these are the first {len(findings.broken):,}"
    listed = {example.id for example in (*findings.broken, *findings.doubtful)}
    failing = [example for example in findings.failing if example.id not in listed]
    failing.sort(key=lambda example: example.line)
    found = (
        Listing("Fixed: some of the shown cases", list(map(_changed, findings.fixed))),
        Listing(broken, list(map(_changed, findings.broken))),
        Listing("Failing: some of the shown cases", list(map(_failing, failing))),
        Listing("Doubtful: check what these want", list(map(_failing, findings.doubtful))),
    )
    return [listing for listing in found if listing.entries]


def _changed(example: Example) -> Entry:
    replies = {"Before": _reply(example.earlier_reply), "Now": _reply(example.reply)}
    return Entry(example.line, example.input, {"Wanted": example.wanted, **replies})


def _failing(example: Example) -> Entry:
    why = "" if f"“{example.wanted}”" in example.why else example.why
    facts = {"Wanted": example.wanted, "Reply": example.reply, "Why": why}
    return Entry(example.line, example.input, {label: it for label, it in facts.items() if it})


def _reply(text: str) -> str:
    return text.strip() or "(no reply)"
