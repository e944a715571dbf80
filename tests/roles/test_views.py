"""Each text is sent once, nothing that a role needs is dropped, and blind readers stay blind."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.schema import Options
from bot.demo.model.question import Question
from bot.model.conversation import BadReply
from bot.roles.blind_view import blind_view
from bot.roles.file_views import show_change, show_files
from bot.target.boundary import Boundary
from bot.target.protection import Protection
from tests.support.people import Page
from tests.support.script import CONFIG, edits, look_up

ROOM = 200_000


def boundary_of(files):
    return Boundary(None, Protection(Options()), files, list(files), (), (), {})


def as_read(*parts):
    return Question({"messages": [{"role": "user", "content": "\n\n".join(parts)}]})


LINES = [f"Line {n} says something of a fair length, as prose does.\n" for n in range(60)]
changes = st.lists(
    st.tuples(
        st.integers(0, 59), st.integers(0, 3), st.sampled_from(["", "New.\n", "\n", LINES[5]])
    ),
    max_size=6,
)


def changed(edited):
    lines = list(LINES)
    for at, removed, added in edited:
        lines[at : at + removed] = [added]
    return {"a.md": "".join(lines)}


@given(changes, changes)
def test_a_blind_reader_has_both_versions_whole_and_cannot_tell_which_is_new(one, other):
    old, new = changed(one), changed(other)
    forward, backward = (
        blind_view(boundary_of(a), a, b, ROOM) for a, b in ((old, new), (new, old))
    )

    assert (forward.shared, forward.differences(False)) == (
        backward.shared,
        backward.differences(True),
    )
    read = as_read(forward.shared, forward.differences(False))
    assert (read.files("file", "version-a"), read.files("file", "version-b")) == (old, new)


@given(changes, st.booleans())
def test_a_judge_can_rebuild_the_candidate_from_the_seed_and_its_change(edited, ends_bare):
    seed, candidate = changed([]), changed(edited)
    candidate = {"a.md": candidate["a.md"].removesuffix("\n" * ends_bare)}
    boundary = boundary_of(seed)

    read = as_read(
        show_files("seed", boundary, seed, ROOM),
        show_change("candidate", boundary, seed, candidate, ROOM),
    )

    assert read.files("seed", "candidate") == candidate


def large(name, word):
    return "".join(
        f"{name} line {n} is {word if n == 900 else 'fine'} and long enough.\n" for n in range(1500)
    )


def test_every_change_in_six_large_files_is_shown_to_a_blind_reader():
    old, new = ({f"{n}.md": large(n, f"{word}{n}") for n in range(6)} for word in ("old", "new"))

    view = blind_view(boundary_of(old), old, new, ROOM)

    assert all(f"{word}{n}" in view.differences(False) for word in ("old", "new") for n in range(6))
    assert len(view.shared) < ROOM


def test_a_change_too_large_to_read_is_not_read_in_part():
    old = {f"{n}.md": large(n, "old") for n in range(6)}
    new = {path: text.replace("fine", "good") for path, text in old.items()}

    with pytest.raises(BadReply, match="too large"):
        blind_view(boundary_of(old), old, new, ROOM)


def test_a_file_near_the_size_limit_fits_in_every_request(project, script):
    project.write({"pitch.md": "".join(large(n, "fine") for n in range(7))})
    script.instead(
        "submit_candidate", edits(("pitch.md", "0 line 3 is fine", "0 line 3 is change 1"))
    )

    run = project.run(config="iterations: 1")

    assert run["verdict"] == "confirmed"
    assert max(exchange.size for exchange in script.model.exchanges) < 220_000


def page_of(sections, edited):
    return "".join(
        f"## Part {n}\n\n"
        + "".join(LINES[:8]).replace("Line", f"Part{n}")
        + ("Edited.\n" if edited and n == 7 else "Was this.\n")
        + "\n"
        for n in range(sections)
    )


@pytest.mark.parametrize(("sections", "closed_copies"), [(20, 1), (100, 0)], ids=["short", "long"])
def test_each_role_gets_each_text_once(installed, script, sections, closed_copies):
    page = Page.open(
        installed,
        {"page.md": page_of(sections, True)},
        CONFIG,
        {"page.md": page_of(sections, False)},
    )
    script.instead("submit_candidate", edits(("page.md", "Edited.", "change 1")))

    assert "Confirmed" in page.ask("/simmer iterations=1")

    for question in (exchange.question for exchange in script.model.exchanges):
        assert question.text.count("Part7 2 says") == 1
        assert question.text.count("Part15 2 says") == closed_copies
        assert "## Part 15" in question.text
        assert ("-Was this." in question.text) == (question.tool != "submit_comparison")


def test_a_blind_reader_can_look_at_every_file_but_those_that_differ(project, script):
    project.write({"facts.md": "Widgets cost a coin.\n"})

    def look(path):
        script.instead(
            "submit_comparison",
            look_up("read_file", path=path),
            lambda q: len(q.request["messages"]) == 1,
            times=2,
        )

    look("facts.md")
    look("pitch.md")

    assert project.run()["verdict"] == "confirmed"

    answers = [
        json.dumps(q.request["messages"][-1])
        for q in script.asked("submit_comparison")
        if len(q.request["messages"]) > 1
    ]
    assert sum("cost a coin" in answer for answer in answers) == 2
    assert sum("no readable text file" in answer for answer in answers) == 2
