import pytest

from bot.roles.failing_tests import show_failing_tests


class Files(dict):
    def paths(self):
        return list(self)

    def texts(self, paths):
        return {path: self[path] for path in paths}


FILES = Files(
    {
        "tests/test_a.py": "def test_five_more(): ...\ndef test_five(n):\n    assert n\n",
        "src/lib.rs": "fn half() {}\n#[test]\nfn halves_five() {}\n",
        "test/parse.js": "var error;\nit('returns null upon error', () => {})\n",
        "ftoa_test.go": "package x\n\nfunc TestFtoa(t *testing.T) {}\n",
    }
)


@pytest.mark.parametrize(
    ("name", "output", "line", "text"),
    [
        ("tests/test_a.py::test_five[2.5]", "", 2, "def test_five(n):\n    assert n"),
        ("test_five (test_a.T.test_five)", "", 2, "def test_five(n)"),
        ("tests::halves_five", "panicked at src/lib.rs:3:5", 3, "fn halves_five"),
        ("parse() returns null upon error", "at test/parse.js:2:1", 2, "it('returns null"),
        ("TestFtoa", "ftoa_test.go:3: wrong", 3, "func TestFtoa"),
    ],
)
def test_a_failing_test_is_shown_from_its_first_line(name, output, line, text):
    shown = show_failing_tests(FILES, [name], output)

    assert f"from line {line}:" in shown and text in shown


def test_nothing_is_shown_of_a_test_that_is_not_found():
    assert show_failing_tests(FILES, ["test_a.T.test_six"], "src/lib.rs") == ""
