"""Every language, and what follows from a file's name."""

import re
from dataclasses import replace

from pathspec import GitIgnoreSpec

from bot.git.files import Tree, plain
from bot.languages import c, data, go, javascript, jvm, python, rust, shell, tap
from bot.languages.advice import NO_MANIFEST
from bot.languages.documents import code_in_document
from bot.languages.language import Language, Toolchain, text_of

_KNOWN_BY_NAME_ONLY = """
    .pyx .cs .fs .swift .pl .pm .lua .r .jl .zig .dart .ex .exs .erl .hs .ml .clj .nim .f90
    """
LANGUAGES = (
    rust.RUST,
    go.GO,
    python.PYTHON,
    javascript.JAVASCRIPT,
    c.C,
    jvm.JVM,
    data.JSON,
    data.TOML,
    data.YAML,
    Language(
        "Ruby",
        (".rb",),
        trap=lambda text: f"{text.rstrip()}\n\n-1.chr\n",
        set_up="gemfile rakefile .rspec .rubocop.yml",
        silencers=r"rubocop:(?:disable|todo).* | :nocov:",
        homes={"RBENV_ROOT": ".rbenv"},
        choices=("RBENV_VERSION",),
    ),
    Language(
        "PHP",
        (".php",),
        set_up="composer.json phpunit.xml*",
        silencers=r"@phpstan-ignore | @psalm-suppress | phpcs:(?:ignore|disable) | markTestSkipped",
    ),
    shell.SHELL,
    Language("other", tuple(_KNOWN_BY_NAME_ONLY.split())),
)
SOURCE_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)
RUNNERS = {sign: read for language in LANGUAGES for sign, read in language.runners.items()}
RUNNERS[r"\n(?:1\.\.\d|TAP version)"] = tap.read_tap
START_FAULTS = {sign: fix for language in LANGUAGES for sign, fix in language.start_faults.items()}
START_FAULTS["no makefile found"] = NO_MANIFEST
START_FAULTS[r"^make: \*\*\* No rule to make target [`']([^'\n]+)'\."] = (
    "The Makefile has no target {}. Name one that it has, or set `workspace`."
)
HOMES = {name: usual for language in LANGUAGES for name, usual in language.homes.items()}
CHOICES = tuple(name for language in LANGUAGES for name in language.choices)
OFFLINE = {name: value for language in LANGUAGES for name, value in language.offline.items()}

_OPENINGS = "|".join(language.test_opening for language in LANGUAGES if language.test_opening)
# In any language: a line that opens a test, and those that are indented under it.
TEST_WITH_ITS_LINES = re.compile(rf"(?m)^([ \t]*+)(?:{_OPENINGS}).*(?:\n++\1[ \t{{].*)*+")
_USUAL_TESTS = """
    test/ tests/ spec/ testdata/ test_*.* *_test.* *_tests.* *.test.* *.spec.* *_spec.* test.*
    tests.* fixtures/ snapshots/ *.snap golden/ *.golden expected/ expected.* *.expected
    """
_USUAL_SET_UP = "makefile gnumakefile *.mk justfile *.lock .markdownlint* .vale.ini"
_TESTS = GitIgnoreSpec.from_lines(" ".join([_USUAL_TESTS, *(x.tests for x in LANGUAGES)]).split())
_SET_UP = GitIgnoreSpec.from_lines(
    " ".join([_USUAL_SET_UP, *(x.set_up for x in LANGUAGES)]).split()
)
# It runs, but tests do not load it as they load source.
_OTHER_CODE = GitIgnoreSpec.from_lines(
    """
    *.sql *.ipynb *.ps1 *.psm1 *.bat *.cmd *.fish *.ksh *.awk *.tcl *.vb *.kts *.gradle *.cmake *.mk
    *.s *.asm *.sol *.elm *.lisp *.el *.scm *.rkt *.cljs *.coffee *.astro *.bats *.rake *.bzl
    *.tf *.nix *.groovy *.cu *.vim
    """.split()  # noqa: SIM905
)
# Further down, only capitals tell a document from a prompt that writes one.
_DOCUMENTS = re.compile(
    r"(?i:docs?/.*|(?:readme|changelog|changes)(?:\.[\w-]+)*)|.*/(?:README|CHANGELOG)(?:\.[\w-]+)*"
)
_RECIPES = ("makefile", "gnumakefile", "justfile", "rakefile", "dockerfile", "cmakelists.txt")


def language_of(path: str) -> Language | None:
    return next((x for x in LANGUAGES if path.lower().endswith(x.suffixes + x.inert)), None)


def is_code_that_runs(path: str, text: str | None = None) -> bool:
    """Source or a script, as against prose, type stubs, settings and data."""
    name, language = path.lower().rpartition("/")[2], language_of(path)
    is_source = language is not None and not name.endswith(language.inert)
    return (
        is_source or name in _RECIPES or _OTHER_CODE.match_file(name) or bool(_shebang(text or ""))
    )


def may_be_a_prompt(path: str) -> bool:
    """Or an application's settings or data, as against its source and its documents."""
    return not (is_code_that_runs(path) or _DOCUMENTS.fullmatch(path))


def changes_code(path: str, before: str | None, after: str | None) -> bool:
    """Whether what runs may differ. None stands for a file that is not there."""
    if not (is_code_that_runs(path, before) or is_code_that_runs(path, after)):
        old, new = (code_in_document(path, text or "") for text in (before, after))
        return not language_of(path) and old != new
    return before is None or after is None or not only_comments_differ(path, before, after)


def only_comments_differ(path: str, before: str, after: str) -> bool:
    """True only where that is certain. Layout and docstrings may differ too, but no directive."""
    language = language_of(path)
    if not (language and language.essence):
        return False
    # What a shell minds, and a lexer drops.
    starts = {(_shebang(text), text.startswith("\ufeff"), "\r" in text) for text in (before, after)}
    essence = language.essence(plain(before))
    return len(starts) == 1 and essence is not None and essence == language.essence(plain(after))


def _shebang(text: str) -> str:
    return found[0] if (found := re.match(r"#! ?/.*", text)) else ""


def is_test(path: str) -> bool:
    """A pattern with capitals needs them: `Latest.java` is no test."""
    return _TESTS.match_file(path.lower()) or (not path.islower() and _TESTS.match_file(path))


def is_set_up(path: str) -> bool:
    return _SET_UP.match_file(path.lower())


def toolchains_of(tree: Tree) -> list[Toolchain]:
    """Those at the root that have tests. `make` usually wraps one of the others."""
    found = [
        replace(toolchain, suffixes=language.suffixes)
        for language in LANGUAGES
        if language.toolchain and (toolchain := language.toolchain(tree))
    ]
    return found or list(filter(None, [_make(tree)]))


def _make(tree: Tree) -> Toolchain | None:
    rules = "\n".join(text_of(tree, name) for name in ("GNUmakefile", "Makefile", "makefile"))
    for goal in ("test", "check", "tests"):
        if re.search(rf"(?m)^(?:[\w-]+ +)*{goal}(?: +[\w-]+)* *:(?!=)", rules):
            scripts = {"evaluator": f"make --keep-going {goal}"}
            return Toolchain("make", scripts, suffixes=SOURCE_SUFFIXES)
    return None
