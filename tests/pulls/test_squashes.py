"""Going back after the author has edited the target and squashed Simmer's commits away."""

import pytest

from tests.support.conversation import DOCUMENT, changes_in, one_paragraph_at_a_time
from tests.support.people import Page


@pytest.fixture
def page(installed, script):
    page = Page.open(installed, {"pitch.md": DOCUMENT})
    one_paragraph_at_a_time(script)
    page.ask("/simmer iterations=3")
    assert changes_in(page.read()) == [1, 2, 3]
    return page


def edit_and_squash(page, old, new, message="All of it"):
    edited = {"pitch.md": page.read().replace(old, new)}
    page.store.commit(page.pull.ref, "refs/heads/main", edited, message)


def test_changes_are_found_by_their_text(page):
    edit_and_squash(page, "Paragraph 9", "Part 9")
    squashed = page.pull.head

    assert "cannot tell which came last" in page.ask("/simmer undo")
    page.ask("/simmer undo 2")
    assert changes_in(page.read()) == [1, 3]
    assert "Part 9" in page.read()

    page.store.git("update-ref", page.pull.ref, squashed)
    assert "It now has the original" in page.ask("/simmer apply 0")
    assert page.read() == DOCUMENT.replace("Paragraph 9", "Part 9")


def test_where_the_edit_hides_a_change_it_says_that_it_cannot_tell(page):
    edit_and_squash(page, "Paragraph 2", "Part 2")
    squashed = page.pull.head

    for command in ("/simmer apply 0", "/simmer undo 2"):
        assert "cannot tell which of the run's changes" in page.ask(command)

    assert page.pull.head == squashed


def test_a_squash_that_keeps_the_trailers_does_not_make_the_author_s_work_simmer_s(page):
    messages = page.store.text("log", "--reverse", "--format=%B", f"main..{page.pull.ref}")
    edit_and_squash(page, "Paragraph 9", "Part 9", messages)

    page.ask("/simmer undo")

    assert page.read() == DOCUMENT.replace("Paragraph 9", "Part 9")
