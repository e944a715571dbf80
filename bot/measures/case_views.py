"""Cases as roles and results get them: with no rate, and never one that is held back."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain, zip_longest

from bot.config.schema import Options
from bot.evaluate.cases.case import Case
from bot.evaluate.cases.findings import Example, changes, doubtful_cases, failures_to_show
from bot.evaluate.cases.grading import wanted
from bot.evaluate.cases.prompt import Prompt
from bot.evaluate.cases.runner import CaseRunner
from bot.markup import counted, head_and_tail, joined
from bot.roles.informant import CANDIDATE, DROPPED, HEAD, Audience
from bot.roles.prompt_parts import section
from bot.run.findings import Listing
from bot.run.state import Run

_FAILURE_CHARACTERS = 10_000
_CHANGES_SHOWN = 5
# Of the other cases with their answers. Later, the prompt itself holds most of what they teach.
_OTHERS_AT_FIRST, _OTHERS_LATER = 4_000, 1_000
_FIXED_LISTED = 5
_MOST_LISTED = 100
_FAILING_CHARACTERS = 2_000
_TEXT_CHARACTERS = 600


def how_it_is_run(options: Options, prompt: Prompt | None, cases: Iterable[Case]) -> str:
    settings = options.case_settings
    facts = (
        f"Model under test: {options.case_models[0]}",
        f"Its reply is cut off after {settings.max_tokens} tokens."
        if settings and settings.max_tokens
        else "",
        prompt.how_it_is_sent(any(case.message for case in cases)) if prompt else "",
        how_it_is_graded(options),
    )
    return section("How the prompt is run:", "harness", "\n".join(filter(None, facts)))


def how_it_is_graded(options: Options) -> str:
    if options.promptfoo:
        return (
            "A case scores the share of its prompts and providers that pass. Only the words of the "
            "prompts may change: no code, no setting, and no new placeholder, tag or file. Calls "
            "that grade a reply are promptfoo's own."
        )
    if options.score:
        return f"A script scores each reply from 0 to 1, and the mean score counts: {options.score}"
    return (
        "Where a case has an expected reply, the whole reply must equal it, apart from letter "
        "case and outer space. A JSON object earns its share of right fields."
    )


def is_wanted(run: Run, audience: Audience, whose: str) -> bool:
    """A reviewer gives no advice, and needs only the change."""
    is_reviewer = audience.role == "judge" and not run.is_advised
    return whose in (CANDIDATE, HEAD, DROPPED) and not is_reviewer


def show_failures(cases: CaseRunner, version: str, room: int, is_first: bool) -> str:
    results = cases.results(version)
    doubtful = [example.id for example in doubtful_cases(cases.shown, cases.history())]
    failures = failures_to_show(cases.shown, results, min(room, _FAILURE_CHARACTERS), doubtful)
    others = (
        case
        for case in cases.shown
        if results.status(case.id) in (None, "passed") and case.id not in doubtful
    )
    answers = _with_answers(others, min(room, _OTHERS_AT_FIRST if is_first else _OTHERS_LATER))
    return joined(
        section(
            "Cases that this version fails. They are a sample, so their number says nothing:",
            "failures",
            _listed(failures),
        )
        or "This version fails none of the cases that it has been run on.",
        section("Other cases, which it passes or has not been run on:", "answers", answers),
    )


def _with_answers(cases: Iterable[Case], room: int) -> str:
    """Each answer has one of its cases before any has two."""
    by_answer = defaultdict(list)
    for case in cases:
        by_answer[head_and_tail(wanted(case), 300)].append(head_and_tail(case.input, 300))
    turns = zip_longest(*([(answer, it) for it in texts] for answer, texts in by_answer.items()))
    listed: dict[str, str] = {}
    for answer, text in filter(None, chain.from_iterable(turns)):
        row = f"Wanted: {answer}" * (answer not in listed) + f"\nInput: {text}"
        if (room := room - len(row)) < 0:
            break
        listed[answer] = listed.get(answer, "") + row
    return "\n\n".join(listed.values())


def show_changes(cases: CaseRunner, new: str, old: str, what: str) -> str:
    found = changes(cases.shown, cases.results(new), cases.results(old))
    return joined(
        section(f"Cases that {what} improved:", "fixed", _listed(found.fixed[:_CHANGES_SHOWN])),
        section(f"Cases that {what} made worse:", "broken", _listed(found.broken[:_CHANGES_SHOWN])),
    )


def _listed(examples: Iterable[Example]) -> str:
    def rows(example: Example) -> Iterable[str]:
        labelled = {
            "Input": example.input,
            "Wanted": example.wanted,
            "Reply before": example.earlier_reply,
            "Reply": example.reply or "(empty)",
            "Why it fails": _reason(example),
        }
        return (
            f"{label}: {head_and_tail(text, 4_000)}" for label, text in labelled.items() if text
        )

    return "\n\n".join("\n".join(rows(example)) for example in examples)


def listings(cases: CaseRunner, old: str, new: str, unit: str) -> list[Listing]:
    """From results that are there already, so that a run which ended early has them too.

    `unit` is what a case's number counts.
    """
    changing, failed = partial(_changed, unit), partial(_failing, unit)
    after = cases.results(new)
    changed = changes(cases.shown, after, cases.results(old))
    doubtful = doubtful_cases(cases.shown, cases.history())[:_MOST_LISTED]
    listed = [example.id for example in (*changed.broken, *doubtful)]
    failing = failures_to_show(cases.shown, after, _FAILING_CHARACTERS, listed)[:_FIXED_LISTED]
    fixed = "Improved" if any(it.why for it in changed.fixed[:_FIXED_LISTED]) else "Fixed"
    broken = f"Broken: {counted(len(changed.broken), 'shown case')}"
    if len(changed.broken) > _MOST_LISTED:
        broken += f", of which these are the first {_MOST_LISTED}"
    found = {
        f"{fixed}: some of the shown cases": map(changing, changed.fixed[:_FIXED_LISTED]),
        broken: map(changing, changed.broken[:_MOST_LISTED]),
        "Failing: some of the shown cases": map(failed, sorted(failing, key=lambda it: it.line)),
        "Doubtful: check what these want": map(failed, doubtful),
    }
    return [Listing(title, entries) for title, its in found.items() if (entries := tuple(its))]


def dollars_per_thousand(usd: float) -> str:
    return f"${1000 * usd:,.{2 if usd >= 1e-4 or not usd else 4}f}"


def in_seconds(seconds: float) -> str:
    return f"{seconds:,.2f} s"


def _changed(unit: str, example: Example) -> dict[str, str]:
    before, now = (text.strip() or "(no reply)" for text in (example.earlier_reply, example.reply))
    return _entry(unit, example, Before=before, Now=now)


def _failing(unit: str, example: Example) -> dict[str, str]:
    return _entry(unit, example, Reply=example.reply, Why=_reason(example))


def _reason(example: Example) -> str:
    """Nothing if it only says again what is wanted."""
    is_repeat = example.why == example.wanted or f"“{example.wanted}”" in example.why
    return "" if is_repeat else example.why


def _entry(unit: str, example: Example, **facts: str) -> dict[str, str]:
    texts = {"Wanted": example.wanted, **facts}
    entry = {f"{unit} {example.line:,}": example.input} | {k: it for k, it in texts.items() if it}
    return {label: head_and_tail(text, _TEXT_CHARACTERS) for label, text in entry.items()}
