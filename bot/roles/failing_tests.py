"""The source of the tests that fail, which a runner's output seldom quotes whole."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from bot.git.files import lines_of
from bot.languages.catalog import SOURCE_SUFFIXES, is_test
from bot.markup import head_and_tail, joined, quoted
from bot.target.view import View

_TESTS, _FILES, _LINES, _CHARACTERS = 3, 10, 30, 2_000
_NAME_OR_TITLE = re.compile(r"""(['"`])([^\n]{4,200}?)\1|\w{4,}""")


def show_failing_tests(view: View, names: Sequence[str], output: str) -> str:
    """They are looked for in the files that their names or the output mention."""
    words = set(re.findall(r"[\w-]+", " ".join([*names[:_TESTS], output])))
    sources = (path for path in view.paths() if path.endswith(SOURCE_SUFFIXES))
    mentioned = (path for path in sources if PurePosixPath(path).name.split(".")[0] in words)
    texts = view.texts(sorted(mentioned, key=is_test, reverse=True)[:_FILES])
    shown = []
    for name in list(dict.fromkeys(name.partition("[")[0].rstrip(")") for name in names))[:_TESTS]:
        if places := list(_places(name, texts)):
            _, path, start = max(places, key=lambda place: place[0])
            source = "".join(lines_of(texts[path])[start : start + _LINES])
            tag = quoted("failing-test", head_and_tail(source, _CHARACTERS), path)
            shown.append(f"A test that fails, from line {start + 1}:\n{tag}")
    return joined(*shown)


def _places(name: str, texts: dict[str, str]) -> Iterator[tuple[int, str, int]]:
    """The lines with a word or a title that ends the test's full name, each with its length."""
    for path, text in texts.items():
        for number, line in enumerate(lines_of(text)):
            for match in _NAME_OR_TITLE.finditer(line):
                ending = match[2] or match[0]
                if name.endswith(ending) and not name.removesuffix(ending)[-1:].isalnum():
                    yield len(ending), path, number
