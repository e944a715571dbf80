"""Edits that get past a check by changing what it asks: a test rewritten, or a check silenced."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

from bot.git.files import Files, changed_paths, plain
from bot.languages.catalog import TEST_WITH_ITS_LINES, changes_code, is_test, language_of
from bot.languages.python import doctests
from bot.markup import code, one_line
from bot.target.protection import is_test_code

# What a text at a path holds of one kind, each in a form that does not depend on its place.
Finder = Callable[[str, str], Iterable[str]]

_IMPORT = re.compile(r"\s*+(?:import|from|use)\b|.*\brequire\(")
_SILENCED_IN_PROSE = r"<!--\s*+(?:markdownlint-disable|vale\ off|prettier-ignore|textlint-disable)"


def changed_test(before: Files, after: Files, in_prose: bool, but: Collection[str] = ()) -> str:
    """A test in a source file that is no longer as it was, unless it has one of the lines in `but`.

    With `in_prose`, a doctest in a page counts too. Files of tests have their own protection.
    """
    lines = ["".join(line.lstrip(" \t/!").split()) for line in but if re.search(r"\w", line)]

    def tests(path: str, text: str) -> Iterable[str]:
        language = language_of(path)
        find = language.inner_tests if language else doctests if in_prose else None
        found = find(text) if find and not is_test(path) else ()
        return (it for it in found if not any(line in "".join(it.split()) for line in lines))

    return next(_surplus(before, after, tests), "")


def redefined_test(before: Files, after: Files) -> str:
    """In any file, since nobody who asks for a test to change means this."""
    for path in changed_paths(before, after):
        find = language.redefined_tests if (language := language_of(path)) else None
        if find and (names := find(plain(before.get(path, "")), plain(after.get(path, "")))):
            return f"{code(names[0])} in {code(path)}"
    return ""


def adds_tests(before: Files, after: Files) -> bool:
    """Whether it may have: any change to a file of tests counts."""
    in_files = any(map(is_test_code, changed_paths(before, after)))
    return in_files or bool(changed_test(after, before, in_prose=False))


def changed_program(before: Files, after: Files) -> str:
    """A file whose code has changed, other than by gaining tests of its own."""
    for path in changed_paths(before, after):
        old, new = before.get(path, ""), after.get(path, "")
        has_gained_tests = adds_tests({path: old}, {path: new}) and not lost_line(old, new)
        if not (is_test(path) or has_gained_tests) and changes_code(path, old, new):
            return code(path)
    return ""


def lost_line(before: str, after: str) -> str:
    """The first that is no longer there in its order, apart from imports."""
    remaining = (line.strip() for line in plain(after).split("\n"))
    wanted = (line.strip() for line in plain(before).split("\n") if not _IMPORT.match(line))
    return next((line for line in wanted if line and line not in remaining), "")


def interrupted_test(before: str, after: str) -> str:
    """The first line of a test that has new lines among its own, which could end it early."""
    remaining = " ".join(after.split())
    tests = (found[0] for found in TEST_WITH_ITS_LINES.finditer(plain(before)))
    broken = (test for test in tests if " ".join(test.split()) not in remaining)
    return next(broken, "").strip().partition("\n")[0]


def first_use_of_test_tools(before: Files, after: Files) -> str:
    """In the program's own code. One that already uses them, such as a plug-in, may go on."""

    def uses(path: str, text: str) -> Iterable[str]:
        pattern = language.test_tools if (language := language_of(path)) else ""
        return re.findall(pattern, text, re.VERBOSE) if pattern and not is_test_code(path) else ()

    is_usual = any(uses(path, text) for path, text in before.items())
    return "" if is_usual else next(_surplus(after, before, uses), "")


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
