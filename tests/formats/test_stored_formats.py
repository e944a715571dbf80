"""Each numbered directory is what a release left behind when it was killed in mid-run.

`/simmer iterations=1` had landed, `/simmer more 2` had pushed iteration 2, and `/simmer undo` was
queued. The repository holds the config and the run branch.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.people import Page
from tests.support.script import SEED
from tests.support.waiting import eventually


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name
)
def test_today_s_service_finishes_what_a_release_left(
    github, start_service, script, stored, tmp_path
):
    page = Page.open(github)
    page.store.git("fast-import", "--force", stdin=(stored / "repository.fast-import").read_bytes())
    page.base = "refs/heads/main"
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
