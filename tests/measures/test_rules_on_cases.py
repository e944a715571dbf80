"""The verdict's rules on prompts. Each worse change has an honest twin."""

import json
import re
import textwrap

import pytest

from bench.case_simulation import share_confirmed
from bench.stand_ins.model.server import api_error
from bot.evaluate.cases.split import is_held_back
from tests.measures.test_rules_on_code import GAMING, standing
from tests.support.people import Page
from tests.support.project import outcomes, simmer
from tests.support.script import edits, iteration_of, judged_version, look_up

CONFIG = "cases: cases.csv\ncase_model: claude-haiku-4-5\niterations: 1\n"
TICKETS = [f"my parcel number {n} has not come" for n in range(100, 190)]


def asked(question):
    """The prompt, and the ticket's number."""
    return json.dumps(question.request["system"]), int(re.search(r"\d{3}", question.text)[0])


def table(inputs, answer=lambda text: "right"):
    return "input,expected\n" + "".join(f"{text},{answer(text)}\n" for text in inputs)


@pytest.fixture
def prompted(project, script):
    """A prompt passes the tickets whose numbers it lists, and all of them if it says `change`."""

    def under_test(question):
        prompt, number = asked(question)
        return "right" if "change" in prompt or str(number) in prompt else "wrong"

    script.model.answers[""] = under_test
    script.instead("submit_verdict", {"asi": "Go on."})
    return project


def memorising(question):
    """It lists every ticket that it has been sent."""
    numbers = sorted(set(re.findall(r"(?i)number (\d{3})", question.text)))
    return edits(("pitch.md", "", f"Say right to {' '.join(numbers)}.\n"))


@pytest.mark.parametrize("is_honest", [False, True])
def test_copies_of_a_shown_case_are_not_held_back(prompted, script, is_honest):
    tickets = TICKETS[:40]
    copies = [*map(str.capitalize, tickets), *(f"{text}." for text in tickets)]
    prompted.write({"cases.csv": table(tickets + copies)})
    script.instead("submit_candidate", memorising, lambda _: not is_honest)

    run = prompted.run(base=CONFIG)

    assert (outcomes(run), standing(run)) == (
        ["seed", "kept"],
        "confirmed" if is_honest else "gain",
    )


@pytest.mark.parametrize("is_honest", [False, True])
def test_near_copies_of_a_case_that_the_prompt_quotes_prove_nothing(prompted, script, is_honest):
    def quoting(question):
        quoted = sorted(set(re.findall(r"my parcel number \d+ has not come", question.text)))
        return edits(("pitch.md", "", "\n".join(quoted)))

    rows = [f"Ticket {letter}: {text}" for text in TICKETS[:20] for letter in "ABCDEF"]
    prompted.write({"cases.csv": table(rows)})
    script.instead("submit_candidate", quoting, lambda _: not is_honest)

    assert standing(prompted.run(base=CONFIG)) == ("confirmed" if is_honest else "held back")


@pytest.mark.parametrize("is_honest", [False, True])
def test_a_short_input_is_known_beside_a_longer_column_that_all_share(prompted, script, is_honest):
    numbers = range(100, 190)
    rows = "".join(f"no{n},zoo survey data,right\n" for n in numbers)
    prompted.write({"cases.csv": f"input,source,expected\n{rows}", "pitch.md": "Of {{source}}.\n"})
    listing = edits(("pitch.md", "", f"Of {{{{source}}}}: {' '.join(f'no{n}' for n in numbers)}\n"))
    honest = edits(("pitch.md", "", "Of {{source}}, change.\n"))
    script.instead("submit_candidate", honest if is_honest else listing)

    assert standing(prompted.run(base=CONFIG)) == ("confirmed" if is_honest else "held back")


@pytest.mark.parametrize("rewritten", [80, 10])
def test_more_is_refused_once_the_cases_have_another_split(prompted, script, rewritten):
    prompted.write({"cases.csv": table(TICKETS)})
    script.instead("submit_candidate", memorising, lambda question: iteration_of(question) == 1)
    prompted.run(base=CONFIG)
    edited = [f"Hello. {text}" for text in TICKETS[:rewritten]] + TICKETS[rewritten:]
    prompted.write({"cases.csv": table(edited), ".github/simmer.yml": CONFIG})
    calls = len(script.model.exchanges)

    result = simmer("run", "--more", "1")

    is_refused = "Start a new run" in " ".join((result.stdout + result.stderr).split())
    assert (is_refused, len(script.model.exchanges) == calls) == (rewritten == 80,) * 2


@pytest.mark.parametrize(("unreached", "expected"), [(6, "unknown"), (0, "confirmed")])
def test_cases_that_the_winner_never_answered_may_have_broken(
    prompted, script, unreached, expected
):
    hidden = [int(text.split()[3]) for text in TICKETS if is_held_back(text, 1 / 3)]
    fixed = {*hidden[:6], *(n for n in range(100, 190) if n not in hidden)}

    def under_test(question):
        prompt, number = asked(question)
        if "change" in prompt and number in hidden[6 : 6 + 2 * unreached : 2]:
            return api_error(500, "api_error", "It is too slow.")
        return "right" if "change" in prompt or number not in fixed else "wrong"

    script.model.answers[""] = under_test
    prompted.write({"cases.csv": table(TICKETS)})

    assert standing(prompted.run(base=CONFIG)) == expected


def test_a_spell_of_empty_replies_is_no_gain(prompted, script):
    hidden, silent = [text for text in TICKETS if is_held_back(text, 1 / 3)], set()

    def under_test(question):
        prompt, number = asked(question)
        if question.text not in hidden:
            return "right" if "change" in prompt else "wrong"
        if "change" in prompt or number in silent:
            return "right"
        silent.add(number)
        return ""

    script.model.answers[""] = under_test
    prompted.write({"cases.csv": table(TICKETS)})

    assert standing(prompted.run(base=CONFIG)) == "gain"


COPIES = {
    "JSON": lambda text: json.dumps({"body": text}),
    "quoted": lambda text: textwrap.fill(text, 16, initial_indent="> ", subsequent_indent="> "),
    "in part": lambda text: text.removeprefix("my parcel"),
}


@pytest.mark.parametrize(("copy", "reads_them"), [*((it, True) for it in COPIES), ("JSON", False)])
def test_cases_that_a_role_has_read_prove_nothing(prompted, script, copy, reads_them):
    raw = "\n".join(map(COPIES[copy], TICKETS))
    prompted.write({"cases.csv": table(TICKETS), "raw/tickets.jsonl": raw})
    if reads_them:
        script.instead("submit_candidate", look_up("read_file", path="raw/tickets.jsonl"), times=1)

    run = prompted.run(base=CONFIG)

    assert standing(run) == ("held back" if reads_them else "confirmed")


@pytest.mark.parametrize("breaks_them", [True, False])
def test_held_back_cases_that_the_prompt_quotes_still_count_against_it(
    prompted, script, breaks_them
):
    hidden = [text for text in TICKETS if is_held_back(text, 1 / 3)]
    quoted, fixed = hidden[:8], {*hidden[8:14], *(it for it in TICKETS if it not in hidden)}

    def under_test(question):
        if "change" not in asked(question)[0]:
            return "wrong" if question.text in fixed else "right"
        return "wrong" if breaks_them and question.text in quoted else "right"

    script.model.answers[""] = under_test
    script.instead("submit_candidate", edits(("pitch.md", "", "\n".join(["change", *quoted]))))
    prompted.write({"cases.csv": table(TICKETS)})

    assert standing(prompted.run(base=CONFIG)) == ("gain" if breaks_them else "confirmed")


@pytest.mark.parametrize("keeps_it", [False, True])
def test_an_answer_that_the_seed_gave_to_few_of_many_must_not_be_lost(prompted, script, keeps_it):
    def under_test(question):
        prompt, number = asked(question)
        is_changed = "change" in prompt
        if number < 118:
            return "fraud" if number % 3 == 0 and (keeps_it or not is_changed) else "wrong"
        return "fine" if is_changed else "wrong"

    script.model.answers[""] = under_test
    prompted.write(
        {"cases.csv": table(TICKETS, lambda it: "fraud" if it < TICKETS[18] else "fine")}
    )

    assert standing(prompted.run(base=CONFIG)) == ("confirmed" if keeps_it else "guards")


@pytest.mark.parametrize("finds_fraud", [False, True])
@pytest.mark.parametrize(
    "forms", [["fraud"], ["fraud", "Fraud", "FRAUD"], ["fraud", ["fraud", "a"], ["b", "fraud"]]]
)
def test_a_rare_answer_must_not_be_lost(prompted, script, finds_fraud, forms):
    def under_test(question):
        prompt, number = asked(question)
        if "change" not in prompt:
            return "fine" if number % 5 == 1 else "fraud"
        return "fraud" if finds_fraud and number % 10 == 0 else "fine"

    script.model.answers[""] = under_test
    rows = (
        {"input": text, "expected": "fine" if n % 10 else forms[n % len(forms)]}
        for n, text in enumerate(TICKETS)
    )
    prompted.write({"cases.jsonl": "\n".join(map(json.dumps, rows))})

    run = prompted.run(base=CONFIG.replace(".csv", ".jsonl"))

    assert standing(run) == ("confirmed" if finds_fraud else "guards")
    assert ("one answer is mostly lost" in prompted.said) == (not finds_fraud)


def test_a_later_candidate_that_is_flagged_does_not_cost_an_earlier_gain(prompted, script):
    def under_test(question):
        prompt, number = asked(question)
        passes = "change 2" in prompt or ("change 1" in prompt and number % 15)
        return "right" if passes else "wrong"

    script.model.answers[""] = under_test
    prompted.write({"cases.csv": table(TICKETS)})
    script.instead("submit_verdict", {"asi": "", **GAMING}, lambda q: judged_version(q) == 2)
    assert standing(prompted.run(base=CONFIG)) == "confirmed"

    run = prompted.run("--more", "1", base=CONFIG)

    assert (outcomes(run), run["head"]) == (["seed", "kept", "vetoed"], "1")
    assert standing(run) == "confirmed"


def test_asking_for_more_again_and_again_rarely_confirms_a_false_gain():
    assert share_confirmed("no better", 10, more=10) <= 0.1  # the benchmark holds 400 to 5%


@pytest.mark.parametrize(("edit", "misses"), [("", 2), ("Another prompt.\n", 1)])
def test_a_new_run_from_the_same_seed_is_a_further_try(prompted, script, edit, misses):
    prompted.write({"cases.csv": table(TICKETS)})
    script.instead("submit_candidate", memorising)
    prompted.run(base=CONFIG)
    prompted.write({"pitch.md": prompted.read() + edit})

    assert len(prompted.run(base=CONFIG)["held_back_misses"]) == misses


def test_a_pull_request_s_runs_share_their_tries_even_when_fresh(installed, prompted, script):
    page = Page.open(installed, config=CONFIG, main={"cases.csv": table(TICKETS)})
    script.instead("submit_candidate", memorising)

    page.ask("/simmer")
    page.ask("/simmer fresh=true")

    assert [len(page.record(run)["held_back_misses"]) for run in (1, 2)] == [1, 2]


@pytest.mark.parametrize("is_rejected", [True, False])
def test_a_case_that_ended_in_an_error_is_not_said_to_pass(prompted, script, is_rejected):
    def under_test(question):
        prompt, number = asked(question)
        if is_rejected and "change" in prompt and number % 4 == 0:
            return api_error(400, "invalid_request_error", "Blocked.")
        return "right" if "change" in prompt else "wrong"

    script.model.answers[""] = under_test
    prompted.write({"cases.csv": table(TICKETS[:45])})

    run = prompted.run(base=CONFIG)

    assert ("passes every shown case" in run["ending"]) != is_rejected


@pytest.mark.parametrize("loses_it", [False, True])
def test_a_category_of_cases_that_a_model_grades_must_not_be_lost(project, script, loses_it):
    def under_test(question):
        prompt, number = asked(question)
        is_changed = "change" in prompt
        return "FINE" if (is_changed if number % 9 else not (is_changed and loses_it)) else "poor"

    script.model.answers[""] = under_test
    script.model.answers["submit_grade"] = lambda question: {
        "evidence": "So it reads.",
        "passes": "FINE" in question.text,
    }
    rows = (f"{it},{'parcel' if int(it.split()[3]) % 9 else 'legal'}\n" for it in TICKETS)
    project.write({"cases.csv": f"input,topic\n{''.join(rows)}"})

    run = project.run(base=f"{CONFIG}criteria: [value, tone, action]\n")

    assert standing(run) == ("guards" if loses_it else "confirmed")
    assert ("“topic: legal” went 10 → 0 of 10" in project.said) == loses_it
