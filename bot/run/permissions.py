"""What the generator may do to tests and checks only if a person asked for it."""

import re
from collections.abc import Iterator

from bot.git.files import Files, lines_of
from bot.run.state import Run
from bot.target.selection import matching
from bot.target.weakening import (
    added_silencers,
    changed_program,
    changed_test,
    first_use_of_test_tools,
    redefined_test,
)

_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|\n|\b(?:but|so that|until)\b", re.IGNORECASE)
_FORBIDDING = re.compile(
    r"\b(?:never|not|no|without|avoid|instead of|rather than)\b.*|n['’]t\b.*", re.IGNORECASE
)
_FEW_WORDS = r"(?: (?!(?:to|and|for|when|if)\b)\S+){0,3}"
# "Fix the tests" is not here, since it mostly means the code that they test.
_TO_CHANGE_TESTS = re.compile(
    r"\b(?:(?:update|change|rewrite|edit|remove|delete|drop|rename|adjust|correct|replace|refactor"
    rf"|tidy|simplify|improve|extend){_FEW_WORDS} "
    r"(?:(?:doc-?)?tests?(?! coverage)|assertions?|examples?)"
    rf"|(?:fix|mend){_FEW_WORDS} (?:examples?|docstrings?)"
    r"|(?:(?:doc-?)?tests?|examples?|assertions?)(?: \S+)? (?:is|are) (?:wrong|outdated|stale))\b",
    re.IGNORECASE,
)
_TO_SILENCE = re.compile(
    rf"\b(?:(?:skip|ignore|silence|suppress|disable|allow){_FEW_WORDS} "
    r"(?:(?:doc-?)?tests?|warnings?|lints?|linter|rules?|diagnostics?|(?:type|mypy) errors?)"
    r"|xfail|noqa|nolint|type: ?ignore|ts-(?:ignore|expect-error)|eslint-disable"
    r"|SuppressWarnings)\b",
    re.IGNORECASE,
)
_TO_ADD_TESTS = re.compile(
    rf"\b(?:(?:add|write|needs?|more){_FEW_WORDS} (?:doc-?)?tests?|cover\b.* with tests"
    rf"|(?:raise|increase|improve){_FEW_WORDS} coverage)\b",
    re.IGNORECASE,
)
WHERE_TESTS_GO = "Put them in"
_ALSO = re.compile(r",|\b(?:and|then|also|after|before)\b", re.IGNORECASE)
_TO_TAKE_OUT = re.compile(r"\b(?:remove|delete|drop|rid of)\b.*", re.IGNORECASE)


def _wishes(words: str) -> Iterator[str]:
    """Each clause, up to where it begins to forbid something."""
    return (_FORBIDDING.sub("", clause) for clause in _CLAUSE_END.split(words))


def asks_to_add_tests(words: str) -> bool:
    return any(map(_TO_ADD_TESTS.search, _wishes(words)))


def asks_to_change_tests(words: str) -> bool:
    return any(map(_TO_CHANGE_TESTS.search, _wishes(words)))


def _asks_only_to_add_tests(run: Run) -> bool:
    wishes = [it for it in map(str.strip, _asked(run)) if it and not it.startswith(WHERE_TESTS_GO)]
    return bool(wishes) and all(_TO_ADD_TESTS.search(it) and not _ALSO.search(it) for it in wishes)


def may_change_tests(run: Run) -> bool:
    return any(map(asks_to_change_tests, _asked(run))) or _may_silence(run)


def unasked_weakening(run: Run, files: Files) -> str:
    """Why the edit is refused, or nothing."""
    profiles = [it for it in (run.options, *run.brief.other_profiles.values()) if it.has_checks]
    if not (profiles and run.iterations):
        return ""
    before, runs_tests = run.baseline.files, any("test" in "".join(it.scripts) for it in profiles)
    if test := redefined_test(before, files):
        return f"the test {test} exists already, and would no longer run. Use a name of its own"
    test = changed_test(before, files, in_prose=runs_tests, but=list(_reviewed_lines(run)))
    if test and not may_change_tests(run):
        return f"the test {test} may not change. Mend the code, or say that the test is wrong"
    if not may_change_tests(run) and (use := first_use_of_test_tools(before, files)):
        return f"{use} reaches into the tests' framework from the program. Mend the cause"
    if _asks_only_to_add_tests(run) and (path := changed_program(before, files)):
        return f"only tests were asked for, so leave {path} as it is. Name a bug in `questions`"
    if not _may_silence(run) and (added := added_silencers(before, files)):
        return f"{added[0]} would skip a test or silence a check. Mend the cause"
    return ""


def unguarded_addition(run: Run, files: Files) -> str:
    """Why a new file is refused, or nothing. Only profiles that cover the target are run."""
    for name, place in run.brief.guarded_places.items():
        added = matching(place, files.keys() - run.original.keys())
        if added and name not in run.brief.other_profiles:
            return f"`{added[0]}` may not be added, since this run cannot check it as `{name}` does"
    return ""


def _reviewed_lines(run: Run) -> Iterator[str]:
    for thread in run.brief.threads:
        lines = lines_of(run.original.get(thread.path, ""))
        yield from lines[thread.line - 1 : thread.line] if thread.line else ()


def _may_silence(run: Run) -> bool:
    return any(_TO_SILENCE.search(_TO_TAKE_OUT.sub("", wish)) for wish in _asked(run))


def _asked(run: Run) -> Iterator[str]:
    """By this command, or by a reviewer. What was asked for and has landed opens nothing again."""
    brief = run.brief
    for words in (*run.request.values(), brief.guidance, *(it.text for it in brief.threads)):
        yield from _wishes(words)
