"""What Simmer may know of a language."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.errors import Refusal
from bot.git.files import Tree, plain
from bot.languages.source_index import SourceIndex
from bot.languages.tally import Tally


@dataclass(frozen=True)
class Toolchain:
    name: str
    scripts: Mapping[str, str]  # by config key; the evaluator names every test
    install: tuple[str, ...] = ()  # shell lines that fetch the dependencies into a checkout
    versions: Mapping[str, str] = field(default_factory=dict)  # its set-up action's inputs
    suffixes: tuple[str, ...] = ()  # of its source files
    directories: tuple[str, ...] = ()  # patterns for source files that have no suffix
    checks: Mapping[str, str] = field(default_factory=dict)  # by name, what else its CI runs


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...] = ()  # of code that runs
    inert: tuple[str, ...] = ()  # the suffixes of type stubs and data
    tests: str = ""  # gitignore patterns for its tests, beyond the names that all languages use
    set_up: str = ""  # the same, for what configures its build, its tests and its linters
    test_opening: str = ""  # a pattern for the line that opens a test, after its indent
    # The tests that stand in a source file, each in a form that does not depend on its place.
    inner_tests: Callable[[str], Iterator[str]] | None = None
    # The names of the tests in one text that a later text defines once more.
    redefined_tests: Callable[[str, str], list[str]] | None = None
    silencers: str = ""  # a verbose pattern for whatever skips a test or turns a check off
    test_tools: str = ""  # the same, for what reaches a test framework, which could disarm it
    parse: Callable[[str], object] | None = None  # raises on bad syntax
    # What is left of a text without its plain comments, or None if that is not certain.
    essence: Callable[[str], object] | None = None
    trap: Callable[[str], str] | None = None  # adds what builds, passes linters, and fails when run
    # The files that a text in a directory uses. It reads by pattern, so a file that does not parse
    # is read too, and it would rather name a file too many than one too few.
    imports: Callable[[SourceIndex, str, str], Iterator[str]] | None = None
    toolchain: Callable[[Tree], Toolchain | None] | None = None  # at the root, if it has tests
    # A reader for each test runner's output, by a pattern that the output must show to be read.
    runners: Mapping[str, Callable[[list[str]], Iterator[Tally]]] = field(default_factory=dict)
    # What to do when a script's output shows a pattern. `{}` stands for the name that it finds.
    start_faults: Mapping[str, str] = field(default_factory=dict)
    # Variables that name a directory of its programs, each with its usual place under the home.
    homes: Mapping[str, str | None] = field(default_factory=dict)
    choices: tuple[str, ...] = ()  # variables that pick a version of its programs
    # Without these, its tools would retry for minutes, and not use what they have.
    offline: Mapping[str, str] = field(default_factory=dict)


def text_of(tree: Tree, path: str) -> str:
    return plain(tree.read([path]).get(path, b"").decode(errors="replace"))


def manifest(tree: Tree, path: str, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        return dict(parse(text)) if (text := text_of(tree, path)).strip() else {}
    except (ValueError, TypeError) as error:
        raise Refusal(f"`{path}` cannot be read: {error}.") from error
