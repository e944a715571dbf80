"""Each comment as a Markdown file that a reviewer can read. `--snapshot-update` rewrites them.

The runs are real ones, made by `simmer run` with a stand-in for the model.
"""

import re
from dataclasses import replace

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from bot import limits
from bot.config.schema import Config
from bot.demo.model import model_under_test
from bot.demo.scenario import EXAMPLES
from bot.hosts.reopening import with_files
from bot.loop.stop_rules import lands_by_itself
from bot.measures.forecast import Estimate
from bot.model.usage import Usage
from bot.pulls.handlers.help import Help
from bot.pulls.origin import Origin
from bot.pulls.render import review
from bot.pulls.render.answer import answer_comment
from bot.pulls.render.landing import landed
from bot.pulls.render.links import RunLinks
from bot.pulls.render.plan import plan_comment
from bot.pulls.render.result import offers, result_comment
from bot.pulls.render.trajectory import final_status, trajectory_comment
from bot.pulls.suggestions import Proposal, Suggestion
from bot.report import wording
from bot.report.markdown import as_markdown
from bot.report.side_by_side import side_by_side
from bot.run.findings import Listing, Point, SideBySide
from bot.settings import Settings
from bot.stored.format import parse_run, with_evidence
from bot.terminal.local_records import LocalRecords
from bot.terminal.new_run import Project
from tests.support.people import Page
from tests.support.rendering import Rendered
from tests.support.script import edits, iteration_of, scorecard

ORIGIN = Origin(pull=7, number=1, base="b" * 40, head="b" * 40, command="comment-1")
SITE = "https://github.example/acme/site"
LINKS = RunLinks(SITE, "refs/heads/simmer-pr7-run1", ORIGIN, {0: "a" * 40})
USAGE = Usage(requests=12, input_tokens=20_000, output_tokens=3_000, cost_usd=0.11)

GUIDE = """\
# Backups

It is generally the case that backups are really quite important, and so you should
probably make sure that you run them on a regular basis. They are written to `/var/backups`
and kept for 30 days, after which the nightly job removes them without asking.

## Restoring

To restore, the command can be run by you:

- Stop the service.
- Run `acme restore --latest`.
"""
OPENING = GUIDE[GUIDE.index("It is") : GUIDE.index(" They")]
CRITERIA = "criteria: {clarity: A newcomer follows it., brevity: No word could be cut.}\n"


class MarkdownFile(SingleFileSnapshotExtension):
    file_extension = "md"
    _write_mode = WriteMode.TEXT


@pytest.fixture
def comment(snapshot):
    return snapshot.use_extension(MarkdownFile)


def stored(project):
    """With a time and a cost that do not vary."""
    local = Project(project.root, Config(), Settings(), {})
    records = LocalRecords(local, project.root / "docs/simmer")
    run = with_evidence(with_files(records, records.run.options).run, records.evidence())
    return replace(run, usage=USAGE, seconds=74, notices=())


def result(run):
    has_landed = lands_by_itself(run) is not None
    landing = f"**Not landed:** {wording.why_it_waits(run)}."
    if has_landed:
        landing = landed("feature", ("c" * 40,), LINKS)
    offered = offers(run, can_apply=not has_landed, can_undo=has_landed)
    said = result_comment(run, landing if run.has_gain else "Nothing was changed.", offered)
    return without_times(said) + "\n"


def without_times(text):
    return re.sub(r"(?<=- Latency: ).*? a case( \(.*?\))?", "(a time that varies)", text)


def scripted(model, drafts, scores):
    """`scores` maps words that a draft has to its scores. The last that is found counts."""

    def scored(question, fields, *kinds):
        text = "".join(question.files(*kinds).values())
        found = [value for words, value in scores.items() if words in text][-1]
        answer = {"scores": scorecard(fields["scores"], found)}
        if "instructions" in fields:
            met = ("Back up" in text, False)
            answer["instructions"] = [
                {"number": n, "evidence": "-", "met": is_met} for n, is_met in enumerate(met, 1)
            ]
        return answer

    def side(question, label):
        return scored(question, question.fields[label]["properties"], "file", f"version-{label}")

    model.answers["submit_candidate"] = drafts
    model.answers["submit_comparison"] = lambda q: {label: side(q, label) for label in "ab"}
    model.answers["submit_verdict"] = lambda q: (
        scored(q, q.fields, "seed", "candidate") | {"asi": advice(q)}
    )


def advice(question):
    text = "".join(question.files("seed", "candidate").values())
    if "To restore:" in text:
        return "Say how to check that a backup can be restored."
    return "Make the steps for restoring direct." if "Back up" in text else "Lead with the action."


def rewriting(old, new, change, why, **more):
    return edits(("guide.md", old, new), key_change=change, why=why, **more)


DIRECT = rewriting(
    OPENING,
    "Back up every night.",
    "Lead with the action",
    "A reader who skims now learns what to do from the first four words.",
    questions=["At what time does the nightly job run?"],
)
JOKING = rewriting("## Restoring", "## Oops", "A lighter heading", "It calms a worried reader.")
STEPS = rewriting(
    "To restore, the command can be run by you:",
    "To restore:",
    "Cut the passive lead-in",
    "The steps already say who does what.",
)
SCORES = {"Backups": (5, 3), "Back up": (7, 7), "To restore:": (8, 8), "Oops": (4, 6)}


def test_prose_with_instructions_and_a_question(project, model, comment):
    scripted(model, lambda question: (DIRECT, JOKING, STEPS)[iteration_of(question) - 1], SCORES)
    project.write({"guide.md": GUIDE})
    words = "- Open with what to do\n- Say when the job runs"
    project.run("guide.md", "--guidance", words, base=f"{CRITERIA}judge: single")
    run = stored(project)
    proposed = replace(run, brief=replace(run.brief, criteria_from="inferred"))

    assert result(run) == comment(name="result")
    assert trajectory_comment(proposed, final_status(run), LINKS) + "\n" == comment(
        name="trajectory"
    )


def test_rivals_and_advice_that_was_tried(project, model, comment):
    def draft(question):
        is_first = "attempt 2" not in question.text
        if iteration_of(question) == 1:
            return DIRECT if is_first else JOKING
        return JOKING if is_first else rewriting("## Restoring", "## Oops!", "A louder heading", "")

    scripted(model, draft, SCORES)
    project.write({"guide.md": GUIDE})
    keys = "judge: single\niterations: 2\ncandidates: 2\nconfirm: false"
    project.run("guide.md", base=CRITERIA + keys)

    shown = result(stored(project))

    assert "To try next" not in shown
    assert shown == comment


def test_variants(project, model, comment):
    drafts = iter(
        rewriting(OPENING, opening, name, trade_off)
        for name, opening, trade_off in [
            ("Checklist", "Back up every night.", "Quick to act on, but it gives no reason."),
            ("Story", "One day a disk will fail.", "Persuades a doubter, and slows the rest."),
            ("Reference", "`acme backup` copies the database.", "Exact, but cold for a newcomer."),
        ]
    )
    scripted(model, lambda _: next(drafts), SCORES | {"One day": (7, 5), "copies": (6, 8)})
    project.write({"guide.md": GUIDE})
    project.run("guide.md", "--variants", "3", base=f"{CRITERIA}judge: single")

    assert result(stored(project)) == comment


@pytest.fixture
def function(project):
    example = EXAMPLES / "function"
    project.write({path.name: path.read_bytes() for path in example.glob("*.py")})
    return (example / "simmer.yml").read_text()


def test_tests_are_counted(project, function, comment):
    project.run("paging.py", base=function)
    run = stored(project)

    assert result(run) == comment(name="result")
    assert trajectory_comment(run, final_status(run), LINKS) + "\n" == comment(name="trajectory")


def test_a_held_result(project, model, function, comment):
    usual = model.answers["submit_verdict"]
    problem = "It copies every page. A long list is held twice."
    defect = {"quote": "range(0, len(items), size)", "problem": problem, "is_new": True}
    model.answers["submit_verdict"] = lambda question: (
        usual(question) | {"defects": [defect] * (defect["quote"] in question.text)}
    )
    project.run("paging.py", base=function)

    assert result(stored(project)) == comment


def test_a_script_that_cannot_start(project, function, comment):
    setup = "setup: echo 'Resolving…'; echo 'No package index is reachable.'; exit 3"
    project.run("paging.py", base=function + setup)
    run = replace(parse_run(project.last.stdout.encode()).run, seconds=2, notices=())

    assert result_comment(run, "", offers(run, can_apply=False, can_undo=False)) + "\n" == comment


def test_a_plan(project, function, comment):
    project.run("paging.py", "--plan", "--guidance", "Keep the signature", base=function)
    run = replace(parse_run(project.last.stdout.encode()).run, notices=())
    runs = (
        "Runs `python3 -m unittest -q` (`evaluator`) at most 14 times, unless a test seems flaky."
    )
    estimate = Estimate(USAGE, USAGE, (runs,))

    assert plan_comment(run, None, "paging.py", "Keep the signature", estimate) + "\n" == comment


@pytest.fixture
def prompt(project, model):
    example = EXAMPLES / "prompt"
    project.write({name: (example / name).read_bytes() for name in ("triage.md", "cases.csv")})
    model.answers[""] = model_under_test.reply
    return (example / "simmer.yml").read_text()


def test_cases(project, model, prompt, comment):
    text = (
        "- billing: tickets about an invoice, a subscription, or being overcharged.\n"
        "- access: tickets about a password or permissions.\n"
        "- outage: tickets about a crash, a timeout, or something unreachable.\n"
    )
    old = "".join(line for line in project.read("triage.md").splitlines(True) if line[0] == "-")
    why = "Most tickets went to `other`, since each team had one cue."
    change = edits(("triage.md", old, text), key_change="Name more kinds of ticket", why=why)
    model.answers["submit_candidate"] = lambda _: change
    project.write({"cases.csv": project.read("cases.csv") + "Are you hiring,billing\n"})
    project.run("triage.md", "--iterations", "1", base=prompt)
    run = stored(project)

    assert result(run) == comment(name="result")
    assert trajectory_comment(run, final_status(run), LINKS) + "\n" == comment(name="trajectory")


def test_cases_that_are_only_measured(project, prompt, comment):
    project.run("triage.md", "--iterations", "0", base=prompt)
    run = stored(project)

    assert result(run) == comment(name="alone")


def test_cases_that_are_measured_beside_the_base_branch(installed, model, comment):
    example = EXAMPLES / "prompt"
    main = {name: (example / name).read_text() for name in ("triage.md", "cases.csv")}
    changed = {"triage.md": main["triage.md"].replace("a login.", "a password.")}
    model.answers[""] = model_under_test.reply
    page = Page.open(installed, changed, (example / "simmer.yml").read_text(), main)

    shown, _, _cost = page.ask("/simmer iterations=0").rpartition("<sub>")

    assert without_times(shown) == comment


def test_models_side_by_side(comment):
    points = (
        Point(name="The original on `big`", said="score 0.81.", score=0.81, usd=0.0042),
        Point(name="Iteration 2 on `big`", said="score 1.00.", score=1, usd=0.0021),
        Point(name="Iteration 2 on `small`", said="score 0.74.", score=0.74, usd=0.0003),
        Point(name="Iteration 2 on `gone`", said="not measured. <It> is not known."),
    )

    assert as_markdown(*side_by_side(SideBySide("on all cases", points))) + "\n" == comment


def test_drafted_cases(project, model, prompt, comment):
    wanted = {"I lost my password": "access", "A timeout": "outage", "My invoice": "billing"}
    drafts = [{"values": [ticket], "rubric": f"It says {team}."} for ticket, team in wanted.items()]
    cues = edits(("triage.md", "a login.", "a password."), key_change="Name passwords")
    model.answers["submit_candidate"] = lambda _: cues
    model.answers["submit_cases"] = lambda _: {"cases": drafts}
    model.answers["submit_grade"] = lambda question: (
        {"evidence": "It names no team.", "passes": False}
        if question.first("reply") == "other"
        else {"evidence": "It names the team.", "passes": True}
    )
    project.run("triage.md", "--cases", "draft", "--iterations", "1", base="")

    assert result(stored(project)) == comment
    assert project.read("docs/simmer/drafted-cases.yaml") == stored(project).drafted_cases
    project.run("triage.md", "--cases", "docs/simmer/drafted-cases.yaml", "--iterations", "0")
    assert project.read("docs/simmer/drafted-cases.yaml").startswith("# These cases are model")


def test_a_prompt_that_was_only_read(project, model, comment):
    project.write({"prompts/reply.md": "Basically, answer the customer in a really kind way.\n"})
    project.run("prompts/reply.md", "--iterations", "1", base="judge: single")

    assert result(stored(project)) == comment


def test_help(comment):
    assert Help().reply_at_once() + "\n" == comment


def test_an_answer_to_why(comment):
    answer = "Iteration 2 was dropped: the judge found `## Oops` flippant.\nIteration 3 was kept."

    assert answer_comment(answer, 1, USAGE) + "\n" == comment


def test_what_is_said_in_and_about_a_review(comment):
    proposal = Proposal("guide.md", None, "Lead with the action. A reader who skims now acts.")
    said = (
        review.review_summary(2, were_checked=True),
        review.suggestion_comment(Suggestion(proposal, range(2, 4), "Back up every night.\n")),
        review.suggested(2, left=1),
        review.NOTHING_TO_SUGGEST,
        review.addressed("c" * 40, LINKS),
    )

    assert "\n\n---\n\n".join(said) + "\n" == comment


def test_the_largest_result_fits_and_keeps_every_broken_case(project, prompt):
    project.run("triage.md", "--iterations", "1", base=prompt)
    run = stored(project)
    long = "@name <img src=x> | " * 30
    names = [f"Line {n:,}" for n in range(1000, 1100)]
    broken = tuple({name: long, "Wanted": "billing", "Before": long, "Now": long} for name in names)
    listings = (*run.listings, Listing("Broken", broken), Listing("Doubtful", broken))
    run = run.updating(replace(run.head, files={"triage.md": f"{long}\n" * 800}))

    shown = result(replace(run, listings=listings, drafted_cases=long * 100))

    assert len(shown) <= limits.COMMENT_CHARACTERS
    assert all(name in shown for name in names)
    assert (Rendered(shown).pings, "img" in Rendered(shown).tags) == ([], False)
