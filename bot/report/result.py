"""A run's result, as one list of blocks for a comment and for a terminal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bot.git.patch import patch
from bot.markup import code, head_and_tail, one_line
from bot.report import summary, table, wording
from bot.report.blocks import Block, Difference, Fold, Item, Listed, Paragraph, Verbatim
from bot.report.side_by_side import side_by_side
from bot.run.candidate import Candidate
from bot.run.state import Run

DRAFTED_NOTE = (
    "These cases are model-written. Check them, save them in the repository, and name the file "
    "under `cases` in the config."
)
_SHOWN_CHANGES = 30
_SHOWN_RIVALS = 14
_OPEN_EXAMPLES = 5


@dataclass(frozen=True, kw_only=True)
class HostWords:
    """What only the host can say: what became of the files, and what a person can type."""

    to_draft_cases: str
    to_answer: str
    to_take: Callable[[Candidate], str] = lambda rival: ""
    landing: Sequence[Block] = ()
    offers: Sequence[str] = ()


def result(run: Run, host: HostWords) -> Iterator[Block]:
    yield Paragraph(f"{wording.icon(run)} {wording.headline(run)}", "heading")
    yield Paragraph(wording.explanation(run))
    yield Paragraph(summary.hold(run), "warning")
    if run.iterations:
        yield _what_changed(run)
        yield Listed("What was checked", list(map(Item, summary.checked(run))))
    if failure := wording.last_failure(run):
        yield Paragraph("What still stands in the way:")
        yield Verbatim(head_and_tail(failure, 2_500))
    if run.ending_output.strip():
        printed = Verbatim(head_and_tail(run.ending_output, 4_000))
        yield Fold("What the script printed", [printed], is_extra=False)
    yield from host.landing
    if run.side_by_side and run.status == "done":
        yield from side_by_side(run.side_by_side)
    caveats = wording.caveats(run)
    if run.iterations:
        questions = list(map(Item, summary.questions(run)))
        asked = Listed("Questions for you.", questions, f" Answer with {host.to_answer}")
        yield from (*_variants(run), asked) if run.offers_variants else _head(run, host, asked)
    if run.iterations and summary.is_prompt_that_was_only_read(run):
        caveats.append(
            "This prompt was read by judges, and not run. To measure it, name a file of `cases` in "
            f"the config, or add {host.to_draft_cases} to have the model write some."
        )
    yield Listed("Notes", list(map(Item, caveats)))
    yield Paragraph(" · ".join(host.offers))
    yield Paragraph(wording.spend(run), "footer")


def _what_changed(run: Run) -> Listed:
    kept = run.steps_to(run.head)
    items = [Item(_sentences(one.key_change, one.why), one.id) for one in kept[-_SHOWN_CHANGES:]]
    note = " (the latest)" if kept[_SHOWN_CHANGES:] else ""
    return Listed("What changed, by iteration", items, note)


def _head(run: Run, host: HostWords, questions: Listed) -> Iterator[Block]:
    for listing in run.listings:
        examples = list(map(_example, listing.entries))
        yield Listed(listing.title, examples, is_folded=len(examples) > _OPEN_EXAMPLES)
    standings = [Item(text, standing) for standing, text in summary.instructions(run, run.head)]
    yield Listed("Instructions", standings, ", as judged:")
    yield questions
    yield from _change(run)
    yield from _written_tests(run)
    if run.drafted_cases:
        drafted: list[Block] = [Paragraph(DRAFTED_NOTE), Verbatim(run.drafted_cases, ".yaml")]
        yield Fold("The drafted cases (model-written)", drafted)
    rivals = summary.alternatives(run)[-_SHOWN_RIVALS:]
    said = (_sentences(table.key_change(one), one.why, host.to_take(one)) for one in rivals)
    yield Listed("Rivals", [Item(text, one.id) for text, one in zip(said, rivals, strict=True)])
    yield from (Fold(f"Rival {one.id}", [_draft(run, one)]) for one in rivals)
    yield Listed("Review threads", list(_threads(run)), ", as judged:")
    yield Paragraph(summary.next_move(run), label="To try next")
    yield from _evidence(run)


def _written_tests(run: Run) -> Iterator[Block]:
    for tests in run.confirmation.tests if run.confirmation else ():
        offer: list[Block] = [
            Paragraph("To keep them, give this patch to `git apply`. They ran with this line:"),
            Verbatim(tests.command, ".sh"),
            Verbatim(patch({}, tests.files), ".diff"),
        ]
        yield Fold("Model-written tests, which are not part of the change", offer)
        if tests.output.strip():
            yield Fold("What those tests printed", [Verbatim(tests.output)], is_extra=False)


def _example(entry: dict[str, str]) -> Item:
    (label, text), *facts = entry.items()
    return Item(text, label, dict(facts))


def _change(run: Run) -> list[Block]:
    kind, after = run.brief.target.kind, run.head.files
    before = run.baseline.files if run.baseline.n else run.original
    if after == before:
        return []
    if kind == "workspace":
        return [Difference(before, after, is_titled=True)]
    ((path, text),) = after.items()
    if kind == "pasted":  # the text is the whole result
        return [Verbatim(text, path), Fold("The change", [Difference(before, after)])]
    return [Difference(before, after, is_titled=True), Fold("Full text", [Verbatim(text, path)])]


def _variants(run: Run) -> Iterator[Block]:
    yield Listed("The directions", [_variant(run, one) for one in run.variants])
    for one in summary.alternatives(run):
        yield Fold(f"Variant {summary.variant_letter(one)}", [_draft(run, one)], is_extra=False)


def _variant(run: Run, variant: Candidate) -> Item:
    judged = [f"{name} {score}" for name, score in variant.scores.items()]
    judged += [f"{name.lower()}: {cell}" for name, cell in table.measured(run, variant).items()]
    if standings := [standing for standing, _ in summary.instructions(run, variant)]:
        judged.append(f"instructions met: {standings.count('Met')} of {len(standings)}")
    facts = {"Trade-off": variant.why, "Note": variant.reason, "Judged": ", ".join(judged)}
    label = f"Variant {summary.variant_letter(variant)}"
    return Item(variant.key_change or "Unnamed", label, facts)


def _draft(run: Run, candidate: Candidate) -> Block:
    if run.brief.target.kind in ("pasted", "seedless"):
        ((path, text),) = candidate.files.items()
        return Verbatim(text, path)
    before = run.candidate(candidate.parent).files if candidate.parent else run.original
    if candidate.files == before:
        return Paragraph("It changes nothing.")
    return Difference(before, candidate.files)


def _threads(run: Run) -> Iterator[Item]:
    brief, judged = run.brief, run.head.latest
    fates = {
        thread: "addressed" if judged and judged.addresses(number) else "not addressed"
        for number, thread in enumerate(brief.threads, 1)
    }
    if any(map(brief.cannot_meet, brief.instructions)):
        beyond = "not addressed, as it is beyond what this run may change"
        fates |= dict.fromkeys(brief.threads_out_of_reach, beyond)
    for thread, fate in fates.items():
        yield Item(fate, f"{code(thread.path)}, line {thread.line or '?'}", url=thread.url)


def _evidence(run: Run) -> Iterator[Block]:
    if not ((judged := run.head.latest) and judged.scores):
        return
    is_board = len(judged.opinions) > 1
    lists = []
    for name, score in judged.scores.items():
        items = [
            Item(it.evidence.get(name, ""), f"{it.judge} ({it.scores[name]})" if is_board else "")
            for it in judged.opinions
        ]
        lists.append(Listed(f"{name}: {score}", items))
    talked = Paragraph("The judges disagreed and deliberated once." if judged.deliberated else "")
    yield Fold("The judges' evidence" if is_board else "The judge's evidence", [*lists, talked])


def _sentences(*parts: str) -> str:
    lines = (one_line(part, 250) for part in parts)
    return " ".join(line if line[-1] in ".!?…" else f"{line}." for line in lines if line)
