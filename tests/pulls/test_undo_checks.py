"""Taking back one iteration leaves a tree that no candidate had, so it is tested first."""

import pytest

from tests.support.people import Page
from tests.support.script import BEST, CONFIG, SEED

# It fails where change 3 stands without change 1.
EVALUATOR = "evaluator: grep -q 'change 1' pitch.md || ! grep -q 'change 3' pitch.md"


@pytest.fixture
def page(installed, script):
    page = Page.open(installed, config=f"{CONFIG}{EVALUATOR}")
    page.ask("/simmer apply=manual")
    page.ask("/simmer apply 3")
    assert page.read() == BEST
    return page


def test_an_undo_that_breaks_a_check_is_refused_until_it_is_forced(page):
    refusal = page.ask("/simmer undo 1")

    assert "`/simmer undo 1 force=true`" in refusal
    assert page.read() == BEST
    assert "no script was run" in page.ask("/simmer undo 1 force=true")
    assert page.read() == f"{SEED}change 3\n"


def test_an_undo_that_breaks_nothing_lands(page):
    assert "Undone" in page.ask("/simmer undo 3")
    assert page.read() == f"{SEED}change 1\n"
