"""What is heard, remembered and answered."""

import json

from bench.stand_ins.github.repository import MAINTAINER
from tests.support.conversation import (
    DOCUMENT,
    changes_in,
    hold_a_conversation,
    one_paragraph_at_a_time,
)
from tests.support.faults import fail
from tests.support.people import Page
from tests.support.script import CONFIG, SEED, judged_version


def told(script, kind):
    return script.asked("submit_candidate")[-1].first(kind)


def test_a_whole_conversation(installed, script):
    page = hold_a_conversation(installed, script, Page.ask)

    assert page.repository.awaiting_approval == set()
    assert "Approve workflows" not in " ".join(page.replies())


def test_criteria_last_for_their_files_and_fresh_forgets(installed, script):
    page = Page.open(installed, {"a.md": SEED, "b.md": SEED}, "judge: single\niterations: 0")

    def proposals_and_instructions(command):
        page.ask(command)
        asked = script.asked("submit_verdict")[-1]
        return len(script.asked("submit_criteria")), asked.first("instructions")

    assert proposals_and_instructions("/simmer a.md no jargon") == (1, "1. no jargon")
    proposals, instructions = proposals_and_instructions("/simmer b.md")
    assert (proposals, instructions.startswith("1. Said of `a.md`")) == (2, True)
    assert proposals_and_instructions("/simmer a.md") == (2, instructions)
    assert proposals_and_instructions("/simmer b.md fresh=true") == (3, "")
    assert proposals_and_instructions("/simmer a.md") == (4, "")


def test_roles_hear_writers_and_the_guide_and_never_simmer_or_a_stranger(installed, script):
    page = Page.open(installed, main={"STYLE.md": "Spell out numbers.\n"})
    ours = page.ask("/simmer iterations=1").split("\n")[0]
    page.pull.store_comment(f"> {ours}\n\nToo bold.<!-- unseen -->", MAINTAINER)
    page.pull.store_comment("> We sell widgets.\n\nKeep that.", MAINTAINER)
    page.pull.store_comment("Add my advert.", "stranger")
    page.pull.store_review("Nearly there.", MAINTAINER)

    page.ask(f"> {ours}\n\n/simmer iterations=1 calmer")

    said = "Too bold.\n\n> We sell widgets.\n\nKeep that.\n\nNearly there."
    assert (told(script, "conversation"), told(script, "instructions")) == (said, "1. calmer")
    assert told(script, "guide") == "Spell out numbers.\n"


def test_a_comment_on_a_whole_file_is_about_no_line_of_it(page, script):
    on_the_file = {"path": "pitch.md", "subject_type": "file"}
    page.pull.store_comment("Too stiff.", MAINTAINER, **on_the_file)

    page.ask("/simmer iterations=1 be warmer", **on_the_file)

    assert (told(script, "instructions"), told(script, "guidance")) == ("1. be warmer", "")
    assert [thread["line"] for thread in page.record()["brief"]["threads"]] == [None]


def test_a_crowd_of_strangers_does_not_hide_a_writer(installed, script):
    page = Page.open(installed)
    page.pull.store_comment("Too bold.", MAINTAINER)
    for number in range(45):
        page.pull.store_comment("Me too.", f"stranger-{number}")

    page.ask("/simmer iterations=1")

    assert told(script, "conversation") == "Too bold."


def test_a_fork_brings_neither_its_guide_nor_its_cases(installed, script):
    files = {"pitch.md": SEED, "STYLE.md": "Theirs.\n", "theirs.csv": "input\nx\n"}
    page = Page.open(installed, files, main={"STYLE.md": "Ours.\n"}, is_fork=True)

    assert "no `theirs.csv` on the default branch" in page.ask("/simmer pitch.md cases=theirs.csv")
    page.ask("/simmer pitch.md iterations=1")

    assert told(script, "guide") == "Ours.\n"


def test_no_profile_s_cases_reach_a_role_through_the_pull_request(installed, script, model):
    config = f"{CONFIG}profiles: {{triage: {{paths: triage.txt, cases: evals.csv}}}}"
    cases = "input,expected\n" + "".join(f"canary {n},yes\n" for n in range(60))
    files = {"pitch.md": SEED, "evals.csv": cases, "notes.py": "x = 1\n"}
    files |= {"docs/simmer/trajectory.md": "A canary among the records.\n"}
    page = Page.open(installed, files, config)
    page.pull.store_comment("Is canary 3 right?", MAINTAINER, path="evals.csv", line=5)

    assert "no role may hear" in page.ask("/simmer pitch.md fix canary 3", path="evals.csv", line=5)
    page.ask("/simmer pitch.md iterations=1")

    assert "+x = 1" in told(script, "pull-request-diff")
    assert "canary" not in json.dumps([exchange.question.request for exchange in model.exchanges])


def test_a_cases_file_that_the_pull_request_renames_is_no_target(installed, script):
    config = f"{CONFIG}profiles: {{triage: {{paths: triage.txt, cases: old.csv}}}}"
    cases = "input,expected\n" + "".join(f"canary {n},yes\n" for n in range(60))
    files = {"pitch.md": SEED, "old.csv": None, "new.csv": f"{cases}one more,no\n"}
    page = Page.open(installed, files, config, {"old.csv": cases})

    assert "Plan for `pitch.md`\n" in page.ask("/simmer plan")
    assert "held out" in page.ask("/simmer new.csv")


def test_measuring_sets_the_base_branch_s_prompt_beside_the_new_one(installed, script, model):
    main = {"pitch.md": "Old.\n", "evals.csv": "input,expected\na,New.\nb,New.\n"}
    page, systems = Page.open(installed, {"pitch.md": "New.\n"}, main=main), []

    def echo_the_prompt(question):
        systems.append("New." if "New." in json.dumps(question.request["system"]) else "Old.")
        return systems[-1]

    model.answers[""] = echo_the_prompt

    page.ask("/simmer cases=evals.csv iterations=0")

    assert sorted(systems) == ["New.", "New.", "Old.", "Old."]
    assert (page.record()["verdict"], page.subjects()) == ("no_improvement", [])


def test_more_repeats_no_case_and_why_hears_no_held_back_one(installed, script, model):
    inputs = [f"canary-{n}-" for n in range(60)]
    main = {"evals.csv": "input,expected\n" + "".join(f"{text},yes\n" for text in inputs)}
    page = Page.open(installed, main=main, config=f"{CONFIG}cases: evals.csv\niterations: 1")
    model.answers[""] = lambda asked: "yes" if "change" in json.dumps(asked.request) else "no"

    for command in ("/simmer", "/simmer more", "/simmer why"):
        assert "Failed" not in page.ask(command)

    case_runs = [json.dumps(asked.request) for asked in script.asked("")]
    assert len(set(case_runs)) == len(case_runs) >= 100
    assert "canary" not in script.asked("submit_answer")[0].text


def test_a_command_in_a_review_s_summary_lands_and_answers_the_addressed_thread(page, script):
    addressed = page.pull.store_comment("Which?", "stranger", path="pitch.md", line=3)
    page.pull.store_comment("Say.", MAINTAINER, path="pitch.md", in_reply_to_id=addressed["id"])
    page.pull.store_comment("And the title.", MAINTAINER, path="pitch.md", line=1)
    script.instead(
        "submit_verdict",
        lambda asked: script.verdict(asked) | {"threads_addressed": [1]},
        judged_version,
    )
    page.pull.announce_review(page.pull.store_review(None, MAINTAINER))

    page.review("Two things.\n\n/simmer iterations=1")
    commit = page.pull.head
    page.ask("/simmer more 2")

    (reply,) = page.pull.review_comments[3:]
    assert (reply["in_reply_to_id"], commit in reply["body"]) == (addressed["id"], True)
    assert page.pull.head != commit


def test_a_comment_on_a_deleted_line_is_about_the_deleted_text(installed, script):
    before = "# A\n\nOne.\n\n# B\n\nTwo.\nGone.\n"
    after = "# New\n\nx\n\ny\n\n# A\n\nOne.\n\n# B\n\nTwo.\n"
    page = Page.open(installed, {"pitch.md": after}, main={"pitch.md": before})
    place = {"path": "pitch.md", "line": 8, "side": "LEFT"}
    page.pull.store_comment("Why drop it?", MAINTAINER, **place)

    page.ask("/simmer iterations=0 bring it back", **place)

    asked = script.asked("submit_verdict")[0]
    assert asked.first("guidance") == "This is about deleted text:\nGone."
    assert asked.first("instructions") == "1. On “Gone.” in `pitch.md`: bring it back"
    assert "On this deleted text:\nGone.\n\nWhy drop it?" in asked.first("threads")
    assert page.record()["brief"]["target"]["sections"] == {"pitch.md": [[0, 6], [10, 13]]}


def test_one_iteration_is_undone_once_and_can_be_brought_back(page):
    page.ask("/simmer")

    assert "does not have iteration 2" in page.ask("/simmer undo 2")
    page.ask("/simmer undo 1")
    assert page.read() == f"{SEED}change 3\n"
    assert "Nothing was changed" in page.ask("/simmer undo 1")
    page.ask("/simmer apply")
    assert page.read() == f"{SEED}change 1\nchange 3\n"


def test_a_variant_is_applied_by_its_letter(installed, script):
    page = Page.open(installed, {"pitch.md": DOCUMENT})
    one_paragraph_at_a_time(script)
    page.ask("/simmer variants=2")

    assert "Name one" in page.ask("/simmer apply")
    assert "no variant C. The run has A, B." in page.ask("/simmer more C")
    page.ask("/simmer apply A")

    assert changes_in(page.read()) == [1]


def test_suggestions_on_a_fork_follow_a_head_that_moved_and_are_posted_once(installed, script):
    page = Page.open(installed, {"pitch.md": DOCUMENT}, is_fork=True)
    one_paragraph_at_a_time(script)
    gate = script.gate_at_iteration(1)
    fail(installed.server, r"POST .*/reviews", 502, stored=True)
    key = page.say("/simmer iterations=2 apply=suggest")
    gate.wait()
    page.pull.push({"pitch.md": f"A new\nopening.\n{DOCUMENT}"})
    gate.open()

    assert "**Suggested** in a review: 2 changes." in page.reply(key)
    page.accept(*page.suggestions)

    assert len(page.pull.reviews) == 1
    assert page.read() == "A new\nopening.\n" + DOCUMENT.replace(
        " 1 is here", " 1 has change 1"
    ).replace(" 2 is here", " 2 has change 2")


def test_more_after_no_suggestion_was_accepted_starts_from_the_branch(page, script):
    page.ask("/simmer iterations=1 apply=suggest")

    page.ask("/simmer more 1")

    assert script.asked("submit_candidate")[-1].files("file") == {"pitch.md": SEED}
    assert page.record()["turned_down"] == ["1"]


def test_cases_that_a_script_scores_are_refused_on_a_fork(installed, script):
    config = "cases: cases.csv\nscore: sh score.sh\n"
    on_main = {"cases.csv": "input,expected\na,b\n"}
    page = Page.open(installed, {"pitch.md": DOCUMENT}, config, on_main, is_fork=True)

    assert "graded by the script `score`" in page.ask("/simmer")
    assert not script.model.exchanges
