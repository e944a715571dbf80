"""Edits that get past a check by changing what it asks: a test rewritten, or a check silenced."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from bot.git.files import Files, changed_paths, plain
from bot.languages.catalog import language_of
from bot.languages.python import doctests
from bot.markup import code, one_line

# What a text at a path holds of one kind, each in a form that does not depend on its place.
Finder = Callable[[str, str], Iterable[str]]

_SILENCED_IN_PROSE = r"<!--\s*+(?:markdownlint-disable|vale\ off|prettier-ignore|textlint-disable)"


def changed_test(before: Files, after: Files, in_prose: bool) -> str:
    """A test in a source file that is no longer as it was. With `in_prose`, a doctest in a page."""

    def tests(path: str, text: str) -> Iterable[str]:
        if (language := language_of(path)) is None:
            return doctests(text) if in_prose else ()
        return language.inner_tests(text) if language.inner_tests else ()

    return next(_surplus(before, after, tests), "")


def added_silencers(before: Files, after: Files) -> list[str]:
    return list(_surplus(after, before, _silencers))


def _silencers(path: str, text: str) -> Iterator[str]:
    pattern = language.silencers if (language := language_of(path)) else _SILENCED_IN_PROSE
    for found in re.finditer(pattern, text, re.VERBOSE) if pattern else ():
        yield " ".join(found[0].split())


def _surplus(files: Files, others: Files, find: Finder) -> Iterator[str]:
    """What `files` have more often than `others`. It may have moved from one file to another."""
    paths = changed_paths(files, others)
    spare = Counter(it for path in paths for it in find(path, plain(others.get(path, ""))))
    for path in paths:
        for found in find(path, plain(files.get(path, ""))):
            spare[found] -= 1
            if spare[found] < 0:
                yield f"{code(one_line(found, 80))} in {code(path)}"
