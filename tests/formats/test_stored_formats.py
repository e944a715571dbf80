"""Each numbered directory holds what a release stored.

`queue.sql` and `repository.fast-import` are from a kill in mid-run: `/simmer iterations=1` had
landed, `/simmer more 2` had pushed iteration 2, and `/simmer undo` was queued.

Each `finished-` file is a repository in which a run kept and landed iteration 1, and dropped
iteration 2. The one with rivals had `candidates=2` and a board.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.people import Page
from tests.support.script import BEST, SEED
from tests.support.waiting import eventually

FORMATS = Path(__file__).parent
PUBLIC_FIELDS = ("n", "key_change", "kept", "scores", "composite")


def restored(github, repository):
    page = Page.open(github)
    page.store.git("fast-import", "--force", stdin=repository.read_bytes())
    page.base = "refs/heads/main"
    return page


@pytest.mark.parametrize("stored", sorted(FORMATS.glob("[0-9]*")), ids=lambda path: path.name)
def test_today_s_service_finishes_what_a_release_left(
    github, start_service, script, stored, tmp_path
):
    page = restored(github, stored / "repository.fast-import")
    with closing(sqlite3.connect(tmp_path / "stored.sqlite")) as database:
        database.executescript((stored / "queue.sql").read_text())
        (page.repository.id,) = database.execute("select repository from simmer_jobs").fetchone()

    start_service(database_url=f"sqlite:///{tmp_path}/stored.sqlite", takeover_seconds=2)

    eventually(lambda: len(page.replies("result")) == 2)
    assert page.subjects()[1:] == [
        "simmer: iteration 1, step 1",
        "simmer: iteration 3, step 3",
        "simmer: undo, back to iteration 1",
    ]
    assert page.read() == f"{SEED}change 1\n"
    assert len(script.asked("submit_candidate")) == 1
    assert [iteration["kept"] for iteration in page.record()["iterations"]] == [
        True,
        True,
        False,
        True,
    ]


@pytest.fixture(
    params=sorted(FORMATS.glob("*/finished-*")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def finished(request, installed, script):
    return restored(installed, request.param)


def test_a_run_that_a_release_finished_can_be_undone_and_applied(finished, model):
    assert "Undone" in finished.ask("/simmer undo")
    assert finished.read() == SEED
    assert "Landed" in finished.ask("/simmer apply 2")
    assert finished.read() == f"{SEED}change 1\nchange 2\n"
    assert "Landed" in finished.ask("/simmer apply 1")
    assert finished.read() == f"{SEED}change 1\n"
    assert model.exchanges == []


def test_a_run_that_a_release_finished_can_be_continued(finished):
    before = finished.record()

    assert "Confirmed gain" in finished.ask("/simmer more 1")

    after = finished.record()
    assert (finished.read(), after["best"]) == (BEST, 3)
    for old, new in zip(before["iterations"], after["iterations"][:3], strict=True):
        assert [new[key] for key in PUBLIC_FIELDS] == [old[key] for key in PUBLIC_FIELDS]
    assert after["usage"]["cost_usd"] > before["usage"]["cost_usd"]
    assert "Undone" in finished.ask("/simmer undo")
    assert finished.read() == f"{SEED}change 1\n"
