import pytest

from bot.config.schema import Options
from bot.errors import Refusal
from bot.sandbox.finished import as_plain_text
from bot.target.from_failures import BYTES, FILES, provisional_target, source_behind
from bot.target.selection import Wanted

OPTIONS = Options(evaluator="./check.sh")
UNRELATED = {f"other/m{n}.py": "x = 1\n" for n in range(FILES + 1)}
PYTHON = {
    "tests/test_a.py": "import json\nfrom shop import (\n    total,\n)\n",
    "tests/test_b.py": "import other.m1\n",
    "src/shop/__init__.py": "from .cart import total\n",
    "src/shop/cart.py": "def total(): ...\n",
    "src/shop/json.py": "x = 1\n",
}
PYTHON_SOURCE = ("src/shop/cart.py", "src/shop/__init__.py")


@pytest.mark.parametrize(
    ("files", "output", "expected"),
    [
        (
            PYTHON,
            as_plain_text(
                b"tests/test_b.py::t PASSED\n\x1b[31mFAILED\x1b[0m tests/test_a.py::t - total()"
            ),
            PYTHON_SOURCE,
        ),
        (
            PYTHON,
            'File "/tmp/x/repo/tests/test_a.py", line 4\n  total()\nFile "/lib/json.py", line 1',
            PYTHON_SOURCE,
        ),
        (
            {
                "test/a.js": "require('..')",
                "lib/index.js": "export * from './b.js'",
                "lib/b.ts": "1",
            },
            "  at Context.<anonymous> (test/a.js:3:9)",
            ("lib/index.js", "lib/b.ts"),
        ),
        (
            {"test/init.bats": "1", "libexec/tool-init": "1", "libexec/tool-help": "1"},
            "not ok 1 starts\n# (in test file test/init.bats, line 9)",
            ("libexec/tool-init",),
        ),
        (
            {"tests/t.rs": "use c::f;", "src/lib.rs": "mod b;", "src/b.rs": "1", "x/src/b.rs": "1"},
            "thread 't' panicked at tests/t.rs:4:5:",
            ("src/lib.rs", "src/b.rs"),
        ),
        (
            {
                "p/all_test.go": 'import (\n\t"x.io/m/q"\n)',
                "p/a.go": "1",
                "p/b.go": "1",
                "q/c.go": "1",
            },
            "--- FAIL: TestB\n    all_test.go:9: got 1",
            ("p/b.go", "p/a.go", "q/c.go"),
        ),
        (
            {"test/t.c": '#include "../a.h"\n', "a.h": "int f();", "src/a.c": "int f() {}"},
            "cc test/t.c -o t\nFAILED: one (at line 3)",
            ("a.h", "src/a.c"),
        ),
    ],
)
def test_failures_lead_to_their_source(tree_of, files, output, expected):
    assert source_behind(output, tree_of(files | UNRELATED), OPTIONS, ()).paths == expected


def test_changed_source_is_added_and_protected_files_never_are(tree_of):
    files = PYTHON | UNRELATED | {"README.md": "a", "check.sh": "a"}
    options = Options(evaluator="./check.sh", protect="__init__.py")
    changed = ("README.md", "check.sh", "other/m2.py", "tests/test_a.py", "gone.py")

    target = source_behind("tests/test_a.py:3: E", tree_of(files), options, changed)

    assert target.paths == ("src/shop/cart.py", "other/m2.py")
    assert target.left_out["gone.py"] == "deleted"


def test_a_small_project_is_taken_whole(tree_of):
    tree = tree_of(PYTHON | {"benches/speed.py": "x = 1\n"})

    target = source_behind("tests/test_a.py:3: total", tree, OPTIONS, ())

    assert target.paths == (*PYTHON_SOURCE, "src/shop/json.py")


def test_without_a_lead_the_source_that_paths_matches_is_taken_within_bounds(tree_of):
    large = {f"big/{n}.py": "#" * (BYTES // 2) for n in range(3)}
    tree = tree_of(UNRELATED | large)

    assert len(source_behind("Killed", tree, Options(paths="other/"), ()).paths) == FILES
    assert source_behind("Killed", tree, Options(paths="big/"), ()).paths == (
        "big/0.py",
        "big/1.py",
    )
    assert source_behind("Killed", tree, Options(paths="*.md"), ()) is None


def test_a_pull_request_that_only_adds_a_test_has_a_provisional_target(tree_of):
    tree = tree_of(PYTHON)

    target = provisional_target(tree, OPTIONS, Wanted(changed=("tests/test_a.py",)))

    assert {*target.paths} == {*PYTHON_SOURCE, "src/shop/json.py"}
    with pytest.raises(Refusal, match="listed in `protect`"):
        provisional_target(tree, Options(protect="cart.py"), Wanted(("src/shop/cart.py",)))
