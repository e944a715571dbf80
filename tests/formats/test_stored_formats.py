"""Each numbered directory holds what a release's own code stored: 1 is 3f313fb, 2 is 3e208fb.

`queue.sql` and `repository.fast-import` are from a kill in mid-run: `/simmer iterations=1` had
landed, `/simmer more 2` had pushed iteration 2, and `/simmer undo` was queued. `inbox.sql` holds
`/simmer apply 2`, which came last. In the same queue, each `half-done-` repository had a plain
`/simmer` that had pushed iteration 2.

Each `finished-` file is a repository in which a run kept and landed iteration 1, and dropped
iteration 2. `rivals` and `prose` had `candidates=2` and a board, and `prose` an instruction.
`tests` had an evaluator with a metric, and a holdout.

Each `terminal-` file is a repository whose last commit has the records of the same two iterations,
not applied. `prose` had `--candidates 2` and `--guidance`.
"""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.formats.scenarios import SCENARIOS, answer_as_then
from tests.support.people import Page
from tests.support.project import simmer
from tests.support.script import SEED
from tests.support.waiting import eventually

FORMATS = Path(__file__).parent
PUBLIC_FIELDS = ("n", "key_change", "kept", "scores", "composite")


def each(pattern):
    paths = sorted(FORMATS.glob(pattern))
    return pytest.mark.parametrize(
        "stored", paths, ids=[f"{p.parent.name}-{p.stem}" for p in paths]
    )


def scenario_of(stored):
    return SCENARIOS.get(stored.stem.rpartition("-")[2], SCENARIOS["prose"])


@pytest.fixture(autouse=True)
def _answers(script):
    answer_as_then(script)


def restored(github, repository):
    page = Page.open(github)
    page.store.git("fast-import", "--force", stdin=repository.read_bytes())
    page.base = "refs/heads/main"
    return page


def restore_queue(stored, path):
    """Returns the ids of the repositories that have a job."""
    if (inbox := stored / "inbox.sql").exists():
        with closing(sqlite3.connect(f"{path}.inbox")) as database:
            database.executescript(inbox.read_text())
    with closing(sqlite3.connect(path)) as database:
        database.executescript((stored / "queue.sql").read_text())
        return sorted({id for (id,) in database.execute("select repository from simmer_jobs")})


def assert_carried_over(before, after):
    for old, new in zip(before["iterations"], after["iterations"][:3], strict=True):
        assert [new[key] for key in PUBLIC_FIELDS] == [old[key] for key in PUBLIC_FIELDS]
    assert (after["verdict"], after["best"], len(after["iterations"])) == ("confirmed", 3, 4)
    assert after["usage"]["cost_usd"] > before["usage"]["cost_usd"]


@pytest.mark.parametrize("stored", sorted(FORMATS.glob("[0-9]*")), ids=lambda path: path.name)
def test_today_s_service_finishes_what_a_release_left(
    github, start_service, script, stored, tmp_path
):
    repositories = [stored / "repository.fast-import", *sorted(stored.glob("half-done-*"))]
    pages = [restored(github, repository) for repository in repositories]
    for page, id in zip(pages, restore_queue(stored, tmp_path / "stored.sqlite"), strict=True):
        page.repository.id = id
    records = [page.record() for page in pages]
    from_the_inbox = (stored / "inbox.sql").exists()

    start_service(database_url=f"sqlite:///{tmp_path}/stored.sqlite", takeover_seconds=2)

    first = pages[0]
    eventually(lambda: len(first.replies("result")) == 2 + from_the_inbox)
    assert first.subjects()[1:4] == [
        "simmer: iteration 1, step 1",
        "simmer: iteration 3, step 3",
        "simmer: undo, back to iteration 1",
    ]
    assert len(first.subjects()) == 4 + from_the_inbox
    assert first.read() == f"{SEED}change 1\n" + "change 2\n" * from_the_inbox
    for page, repository in zip(pages[1:], repositories[1:], strict=True):
        path, versions = scenario_of(repository)
        assert "Confirmed gain" in eventually(lambda page=page: page.replies("result"))[0]
        assert page.read(path) == versions[3]
    for page, before in zip(pages, records, strict=True):
        assert_carried_over(before, page.record())
        assert [one["kept"] for one in page.record()["iterations"]] == [True, True, False, True]
    assert len(script.asked("submit_candidate")) == len(pages)


@each("*/finished-*")
def test_a_run_that_a_release_finished_can_be_undone_and_applied(installed, model, stored):
    page, (path, versions) = restored(installed, stored), scenario_of(stored)

    assert "Undone" in page.ask("/simmer undo")
    assert page.read(path) == versions[0]
    reply = page.ask("/simmer apply 2")
    if path == SCENARIOS["tests"].path:
        assert "`doubles` passed before and now fails" in reply
        assert page.read(path) == versions[0]
        reply = page.ask("/simmer apply 2 force=true")
    assert "Landed" in reply
    assert page.read(path) == versions[2]
    assert "Landed" in page.ask("/simmer apply 1")
    assert page.read(path) == versions[1]
    assert model.exchanges == []


@each("*/finished-*")
def test_a_run_that_a_release_finished_can_be_continued(installed, stored):
    page, (path, versions) = restored(installed, stored), scenario_of(stored)
    before = page.record()

    assert "Confirmed gain" in page.ask("/simmer more 1")

    assert page.read(path) == versions[3]
    assert_carried_over(before, page.record())
    assert "Undone" in page.ask("/simmer undo")
    assert page.read(path) == versions[1]


def test_a_stored_rival_can_be_applied_and_a_stored_instruction_still_holds(installed, script):
    page = restored(installed, FORMATS / "2/finished-prose.fast-import")

    assert "Landed" in page.ask("/simmer apply 1b")
    assert page.read() == f"{SEED}change 2, rival in 1\n"
    page.ask("/simmer more 1")

    assert "never say cheap" in script.asked("submit_candidate")[0].first("instructions")
    assert script.asked("submit_minutes")


def check_out(project, stored):
    """Leaves the records as a run does: in the working tree, and not committed."""
    subprocess.run(
        ["git", "fast-import", "--quiet", "--force"], input=stored.read_bytes(), check=True
    )
    project.git("checkout", "--quiet", "--force", "main")
    project.git("reset", "--quiet", "HEAD~")
    return json.loads(project.read("docs/simmer/run.json"))


@each("*/terminal-*")
@pytest.mark.parametrize("applied", [False, True], ids=["as it was", "applied"])
def test_a_terminal_s_records_can_be_continued(project, script, stored, applied):
    before, (path, versions) = check_out(project, stored), scenario_of(stored)
    if applied:
        project.git("apply", "docs/simmer/changes.patch")
        assert project.read(path) == versions[1]

    result = simmer("run", "--more", "1", "--apply", "--json")

    assert_carried_over(before, json.loads(result.stdout))
    assert project.read(path) == versions[3]
    drafts = script.asked("submit_candidate")
    assert {draft.files("file")[path] for draft in drafts} == {versions[1]}
    assert ("never say cheap" in drafts[0].text) == (path == "pitch.md")
    project.git("apply", "--reverse", "docs/simmer/changes.patch")
    assert project.read(path) == versions[applied]
