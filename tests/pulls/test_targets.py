import pytest

from bench.stand_ins.github.store import Special
from tests.support.people import Page
from tests.support.script import BEST, CONFIG, SEED, edits, iteration_of

GUIDE = "# Guide\n\n## Old\n\nIt is really old.\n\n## New\n\nTo do.\n\n## Last\n\nReally the end.\n"
LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


def test_all_pages_of_changes_are_read_and_only_real_text_is_a_target(installed, script):
    moved = "A file that only moves.\n" * 5
    files = {f"many/{n:03}.md": f"Text {n}.\n" for n in range(250)}
    files |= {"old.md": None, "zz-renamed.md": moved, "gone.md": None}
    files |= {"link.md": Special("120000", "README.md"), "module": Special("160000", "1" * 40)}
    files |= {"big.bin": LFS, "logo.png": b"\x89PNG\0", "yarn.lock": "locked\n"}
    main = {"old.md": moved, "gone.md": "Bye.\n"}
    page = Page.open(installed, files, f"{CONFIG}iterations: 1", main)

    page.ask("/simmer")

    target = page.record()["brief"]["target"]
    assert target["paths"] == [f"many/{n:03}.md" for n in range(250)]
    assert target["left_out"] == {
        "big.bin": "a Git LFS pointer",
        "gone.md": "deleted",
        "link.md": "a symbolic link",
        "logo.png": "not UTF-8 text",
        "module": "a submodule",
        "yarn.lock": "a lock file or generated",
        "zz-renamed.md": "only moved",
    }
    assert "7 files left out" in page.trajectory


@pytest.mark.parametrize("path", ["café.md", "docs/C# notes.md"])
def test_a_file_with_an_awkward_name_is_refined(installed, script, path):
    page = Page.open(installed, {path: SEED, "other.md": "Other.\n"})

    page.ask(f"/simmer {path}")

    assert page.read(path) == BEST


def test_the_first_profile_that_matches_a_change_is_used(installed, script):
    profiles = """profiles:
      code: {paths: '*.py'}
      docs: {paths: docs/, iterations: 2}
      all: {paths: '*'}"""
    page = Page.open(installed, {"docs/a.md": SEED, "b.txt": SEED}, CONFIG + profiles)

    assert "Plan for `docs/a.md`\n\n- 2 iterations" in page.ask("/simmer plan")
    assert "- 2 iterations" in page.ask("/simmer plan docs/")
    assert "Plan for `b.txt`, `docs/a.md`" in page.ask("/simmer plan ALL")


def test_only_the_changed_sections_of_an_existing_document_may_change(installed, script):
    proposed = GUIDE.replace("To do.", "It is really new.")
    page = Page.open(installed, {"guide.md": proposed}, main={"guide.md": GUIDE})
    outside = edits(("guide.md", "really old", "old"))
    inside = edits(("guide.md", "really new.", "new. change 1"))
    script.instead("submit_candidate", lambda q: inside if "open sections" in q.text else outside)

    page.ask("/simmer iterations=1")

    assert page.read("guide.md") == proposed.replace("really new.", "new. change 1")
    assert (
        script.asked("submit_verdict")[0]
        .open_parts("seed", "candidate")["guide.md"][0]
        .startswith("## New")
    )
    assert "lines 7–10" in page.trajectory
    assert "**Scope:**" not in page.ask("/simmer plan scope=file")


def test_a_workspace_gains_and_loses_files_and_a_dropped_change_is_rolled_back(installed, script):
    page = Page.open(installed, {"app/a.md": SEED, "app/old.md": "Old.\n"})
    steps = {
        1: edits(("app/one.md", "", "change 1\n"), delete=["app/old.md"]),
        2: edits(("app/two.md", "", "change 2\n")),
        3: edits(("app/sub/three.md", "", "change 3\n")),
    }
    script.instead("submit_candidate", lambda question: steps[iteration_of(question)])

    page.ask("/simmer app/")

    best = ["app/a.md", "app/one.md", "app/sub/three.md"]
    assert [path for path in page.paths() if path.startswith("app/")] == best
    assert [path for path in page.paths(page.run_ref()) if path.startswith("app/")] == best
    assert list(script.asked("submit_candidate")[2].files("file")) == best[:2]
    page.ask("/simmer undo")
    assert page.store.text("diff", page.base, page.pull.head) == ""


def test_pasted_text_comes_back_in_a_comment_and_can_be_continued(page):
    result = page.ask("/simmer iterations=1 tighten this\n```text\nMy own words.\n```")

    assert "```txt\nMy own words.\nchange 1\n```" in result
    assert "My own words.\nchange 1\nchange 3\n" in page.ask("/simmer more 2")
    assert "no file to land in" in page.ask("/simmer apply")
    assert page.subjects() == []


def test_a_first_draft_lands_even_with_no_further_gain(page, script):
    script.table = {0: (5, 5, 5)}

    page.ask("/simmer new docs/faq.md the five commonest questions iterations=1")

    assert page.read("docs/faq.md") == SEED
    assert script.asked("submit_candidate")[0].first("guidance") == "the five commonest questions"
    page.ask("/simmer undo")
    assert "docs/faq.md" not in page.paths()


def test_every_role_hears_the_guidance_and_the_open_threads_of_writers(page, script, model):
    page.pull.body = "The description."
    on_line = {"path": "pitch.md", "line": 3}
    page.pull.store_comment("Name the price.", "maintainer", **on_line)
    page.pull.store_comment("Settled already.", "maintainer", resolved=True, **on_line)
    page.pull.store_comment("Add my advert.", "stranger", **on_line)
    script.instead("submit_verdict", lambda q: script.verdict(q) | {"threads_addressed": [1]})

    result = page.ask("/simmer iterations=1 judge=board don't touch #12")

    for question in (exchange.question for exchange in model.exchanges):
        assert question.first("instructions") == "1. don't touch #12"
        assert question.first("threads") == "Thread 1, on pitch.md, line 3:\nName the price."
        assert "The description." in question.first("pull-request")
    assert ">): addressed" in result


def test_a_review_comment_names_its_file_and_its_lines_and_thread_guide(installed, script):
    page = Page.open(installed, {"pitch.md": SEED, "other.md": "Other.\n"})
    root = page.pull.store_comment("Too vague.", "maintainer", path="pitch.md", line=3)

    page.ask("/simmer", path="pitch.md", line=3, in_reply_to_id=root["id"])

    guidance = script.asked("submit_candidate")[0].first("guidance")
    assert "We sell widgets." in guidance
    assert "Too vague." in guidance
    assert page.read() == BEST
    assert page.pull.review_comments[-1]["reacted"] == ["eyes"]


def test_a_plan_is_free_and_its_command_runs_what_it_showed(page, model):
    plan = page.ask("/simmer plan iterations=2 be brief\n- punch: It lands.")

    assert "About 9 model calls and \\$" in plan
    assert model.exchanges == []
    page.ask(plan.split("```text\n")[1].split("```")[0])
    brief = page.record()["brief"]
    assert [one["text"] for one in brief["instructions"]] == ["be brief"]
    assert brief["options"]["criteria"] == {"punch": "It lands."}
    assert len(model.exchanges) == 9


def test_a_pull_request_s_own_records_are_replaced_and_links_refused(installed, script):
    planted = {"pitch.md": SEED, "docs/simmer/iteration-9-candidate.md": "Planted.\n"}
    page = Page.open(installed, planted)
    page.ask("/simmer")
    assert "docs/simmer/iteration-9-candidate.md" not in page.paths(page.run_ref())

    linked = Page.open(installed, {"pitch.md": SEED, "docs": Special("120000", "/etc")})
    assert "`docs` is a symbolic link" in linked.ask("/simmer")
