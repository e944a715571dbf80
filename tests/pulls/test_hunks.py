import pytest

from bot.concurrency import Halt
from bot.git.clone import Clone
from bot.pulls.hunks import taken_back


@pytest.fixture
def merge(tmp_path):
    return Clone(tmp_path / "clone.git", "", lambda _: "", 0, Halt()).merge


@pytest.mark.parametrize(
    ("path", "before", "after", "present", "expected"),
    [
        ("a.py", "a\nb\n", "A\nb\n", "A\nB\n", "a\nB\n"),
        ("a.py", "a\n", "a\nb\n", "a\nb\nc\n", "a\nc\n"),
        ("a.py", "f(a, b)\n", "f(A, b)\n", "f(A, B)\n", None),
        (
            "a.md",
            "Un café noir.\r\n",
            "Le café noir.\r\n",
            "Le café crème.\r\n",
            "Un café crème.\r\n",
        ),
        ("a.md", "One two.\n", "Uno two.\n", "Eins two.\n", None),
        ("a.md", None, "New.\n", "New, and edited.\n", None),
    ],
)
def test_one_change_is_taken_out_unless_a_later_one_rests_on_it(
    merge, path, before, after, present, expected
):
    found = taken_back({path: before} if before else {}, {path: after}, {path: present}, merge)

    assert found == (expected and {path: expected})


def test_an_added_file_goes_and_a_deleted_one_comes_back(merge):
    before, after = {"old.md": "Old.\n"}, {"new.md": "New.\n"}

    assert taken_back(before, after, after | {"x.md": "X"}, merge) == before | {"x.md": "X"}
