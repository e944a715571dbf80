import tracemalloc

import pytest

from bot.config.schema import Options
from bot.errors import Refusal
from bot.target.boundary import OutOfBounds, open_boundary
from bot.target.definition import Target
from bot.target.protection import is_record
from bot.target.selection import Wanted, choose_target
from bot.target.view import NotVisible, View


def view_of(tree, hidden=(), **options):
    boundary = open_boundary(Target(kind="file", paths=("a.md",)), Options(**options), tree)
    return View(boundary, boundary.original, hidden)


def test_the_cases_file_is_hidden_protected_and_never_a_target(tree_of):
    tree = tree_of({"a.md": "x\n", "p/b.md": "x\n", "p/cases.csv": "input\nsecret\n"})
    options = Options(cases="./p/cases.csv")
    view = view_of(tree, cases="p/cases.csv")
    target = choose_target(tree, options, Wanted(("p",)))

    assert (view.list_files(), view.search("secret")) == ("a.md\np/b.md", "(none)")
    assert target.left_out == {"p/cases.csv": "the `cases` file"}
    with pytest.raises(OutOfBounds, match="the `cases` file"):
        open_boundary(target, options, tree).check_write("p/cases.csv")
    with pytest.raises(Refusal, match="the `cases` file"):
        choose_target(tree, options, Wanted(("p/cases.csv",)))


def test_records_are_known_by_name():
    records = ["iteration-2-evidence.json", "iteration-12-rivals.json", "drafted-cases.yaml"]

    assert [n for n in [*records, "cases.csv"] if is_record(f"out/{n}", "out")] == records


def test_a_path_hidden_on_request_looks_like_one_that_is_absent(tree_of):
    view = view_of(tree_of({"a.md": "word\n", "b.md": "word\n"}), hidden=["a.md"])

    assert (view.list_files(), view.list_files("a.md")) == ("b.md", "(none)")
    assert view.search("word") == "b.md:1: word"
    with pytest.raises(NotVisible, match="there is no readable text file"):
        view.read_file("./a.md")


def test_a_range_of_lines_is_read(tree_of):
    view = view_of(tree_of({"a.md": "1\r\n2\r\n3\r\n4"}))

    assert (view.read_file("a.md", 2, 3), view.read_file("a.md", 4, 99)) == ("2\n3\n", "4")
    assert view.read_file("a.md", 9) == "(no such lines; the file has 4)"


@pytest.mark.parametrize(("needle", "rows"), [("absent", 1), ("row", 61)])
def test_a_search_holds_few_files_at_once(tree_of, needle, rows):
    data = {f"data/{n}.csv": "a row of data\n" * 2_000 for n in range(600)}  # 17 MB
    view = view_of(tree_of({"a.md": "x\n", **data}))

    tracemalloc.start()
    found = view.search(needle)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert len(found.split("\n")) == rows
    assert peak < 5_000_000


def test_open_ranges_follow_the_candidate(tree_of):
    tree = tree_of({"a.md": "# A\n1\n# B\n2\n# C\n3\n"})
    target = Target(kind="file", paths=("a.md",), sections={"a.md": ((0, 2), (4, 6))})
    boundary = open_boundary(target, Options(), tree)

    assert boundary.open_ranges("a.md", "# A\n1\n1\n1\n# B\n2\n# C") == [(0, 4), (6, 7)]
    assert boundary.open_ranges("new.md", "a\nb\n") == [(0, 2)]
