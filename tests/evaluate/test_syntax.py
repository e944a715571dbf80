import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.evaluate.syntax import syntax_failure

VALID = {"a.json": "{}", "a.IPYNB": "{}", "a.yml": "a: 1", "a.toml": "a = 1", "a.py": "a = 1"}
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '{\n"a": 1,}'),
        ("a.IPYNB", '{\n"source": ["say "hi""]}'),
        ("a.yml", "a: 1\nb: c: d"),
        ("a.yml", "a: 1\nb: *gone"),
        ("a.toml", "a = 1\nb = "),
        ("a.py", "a = 1\nreturn a"),
    ],
)
def test_a_broken_file_is_named_with_its_line(path, text):
    failure = syntax_failure(VALID, {**VALID, path: text})
    assert failure.startswith(f"`{path}` is no longer valid")
    assert "line 2" in failure


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", "9" * 5000),
        ("a.yml", "a: !Ref b\n---\n- !!python/name:c\n"),
        ("a.yml", BOMB),
        ("a.toml", "[a]\nb = 2\n"),
        ("a.py", "a = '\\d'\nb = a is 1\n"),
    ],
    ids=range(5),
)
def test_a_valid_file_passes_quietly_however_it_is_saved(path, text):
    with warnings.catch_warnings(record=True) as printed:
        warnings.simplefilter("always")
        assert syntax_failure(VALID, {path: "\ufeff" + text.replace("\n", "\r\n")}) == ""
    assert not printed


def test_only_a_file_that_parsed_before_is_checked():
    assert syntax_failure({"a.json": "// c\n{}", "a.md": ""}, {"a.json": "{", "a.md": "{"}) == ""


@pytest.mark.parametrize("path", VALID)
@pytest.mark.parametrize("piece", ["[", "-", "a."])
def test_deep_nesting_is_no_crash(path, piece):
    text = ("a = " if path == "a.toml" and piece == "[" else "") + piece * 100_000 + ": ]"
    assert syntax_failure(VALID, {path: text})


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(list(VALID)), st.text("[]{}:=\"'\\\n\r\0 a1*&!%-\ud800", max_size=20))
def test_any_text_gives_one_line_or_none(path, text):
    assert "\n" not in syntax_failure(VALID, {path: text})


def test_a_deep_key_in_an_inline_table_is_refused_before_it_is_parsed():
    assert "nested" in syntax_failure(VALID, {"a.toml": "x = {" + "a." * 100_000 + "a = 1}"})
