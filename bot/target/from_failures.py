"""Chooses the source to mend from what a failing build printed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from bot.config.schema import Options
from bot.errors import Refusal
from bot.git.files import Tree, plain
from bot.languages.catalog import SOURCE_SUFFIXES, language_of
from bot.languages.shell import is_for_bats
from bot.languages.source_index import SourceIndex
from bot.markup import head_and_tail
from bot.target.definition import Target
from bot.target.protection import Protection, is_harness
from bot.target.sections import is_prose
from bot.target.selection import Wanted, choose_target, fit_files, matching, target_of

# What a role can be shown whole. The first file is taken whatever its size.
FILES = 30
BYTES = 150_000

SMALL_PROJECT_PATHS = 600  # with more source files and tests, it is not worth finding out
OUTPUT_CHARACTERS = 600_000
IMPORT_DEPTH = 4
FILES_READ_AT_EACH_DEPTH = 60

_PATH = re.compile(r"""([\w./@+-]++)(:\d|", line \d|\(\d)?""")
_FAILURE = re.compile(r"FAIL|ERROR|\berror\b|\bnot ok\b")
_NO_FAILURE = re.compile(r"\b(?:PASS|PASSED|SKIPPED|XFAIL)\b|[Ww]arning\b")
_DEFINITION = re.compile(
    r"\b(?:def|class|function|fn|struct|func(?: \([^()\n]*+\))?|export const) (\w{3,})"
)
_TEST_AFFIX = re.compile(r"^tests?_|[._-]?(?:tests?|spec)$")
_FAILED_TEST = re.compile(r"(?:FAIL|ERROR):? (?:Test|test_)([A-Za-z\d]++)")
_AUXILIARY = re.compile(r"(?:^|/)(?:examples?|docs?|bench\w*|scripts|tools|fuzz)/")


def source_behind(
    output: str, tree: Tree, options: Options, changed: Sequence[str]
) -> Target | None:
    """The source that the failures in `output` lead to, likeliest first. None if there is none."""
    index = SourceIndex(it for it in tree.kinds if it.endswith(SOURCE_SUFFIXES) or is_for_bats(it))
    output = head_and_tail(output, OUTPUT_CHARACTERS)
    named = _named_in(output, index, options.workspace or ".")
    # Where the config says which files are the project's, a changed data file may be at fault too.
    takes_data = bool(options.paths or options.workspace)
    edited = [p for p in changed if p in index.paths or (takes_data and not is_prose(p))]
    start = named or [path for path in edited if path in index.paths]
    reached = _reached_from(start, output, tree, index, options)
    led_to, is_all = _bounded([*named, *reached[:3], *edited, *reached], tree, options)
    if is_all and (not led_to or len(index.paths) <= SMALL_PROJECT_PATHS):
        project, is_small = _bounded([*led_to, *_project_source(index, options)], tree, options)
        led_to = project if is_small or not led_to else led_to
    if not led_to:
        return None
    others = (path for path in changed if path not in led_to)
    left_out = {p: "outside the target" if p in tree.kinds else "deleted" for p in others}
    return target_of(tuple(led_to), left_out)


def provisional_target(tree: Tree, options: Options, wanted: Wanted) -> Target:
    """What to run the seed on. Where nothing that changed may be edited, it is the source."""
    try:
        return choose_target(tree, options, wanted)
    except Refusal:
        source = None if wanted.paths else source_behind("", tree, options, wanted.changed)
        if source is None:
            raise
        return source


def _project_source(index: SourceIndex, options: Options) -> list[str]:
    """Nearest to the root first. Examples and benchmarks count only if there is nothing else."""
    paths = sorted(matching(options, index.paths), key=lambda path: path.count("/"))
    main = [path for path in paths if not _AUXILIARY.search(path)]
    return paths if all(map(is_harness, main)) else main


def _named_in(output: str, index: SourceIndex, workspace: str) -> list[str]:
    """The files at which something failed or, if there are none, all that are mentioned."""
    failed: dict[str, None] = {}
    mentioned: dict[str, None] = {}
    for line in output.split("\n"):
        is_harmless, is_failure = _NO_FAILURE.search(line), _FAILURE.search(line)
        for word, position in _PATH.findall(line):
            if "." in word:
                is_blamed = (position or is_failure) and not is_harmless
                (failed if is_blamed else mentioned)[word.rstrip(".")] = None
    for words in (failed, mentioned):
        if paths := [path for word in words for path in _resolved(word, index, workspace)]:
            return list(dict.fromkeys(paths))
    return []


def _resolved(word: str, index: SourceIndex, workspace: str) -> list[str]:
    if word.startswith("/"):  # in the scratch copy, or else a library's
        tails = (word[root.end() :] for root in re.finditer(r"/repo(?=/)", word[:1000]))
        return index.existing("", (tail.lstrip("/") for tail in tails))[:1]
    # A script may have changed its directory, and `go test` prints bare names.
    tail = re.sub(r"^(?:\.\./)+", "", posixpath.normpath(word))
    return index.existing(workspace, [word]) or index.existing("", [word]) or index.ending_in(tail)


def _reached_from(
    start: list[str], output: str, tree: Tree, index: SourceIndex, options: Options
) -> list[str]:
    """What `start` imports, and what that imports. First come the files that are named like a
    failing test, then those that define a name in the output, then the nearest."""
    hides = Protection(options).hides
    words, subjects = set(re.findall(r"\w+", output)), set(map(subject_of, start))
    subjects.update(name.lower() for name in _FAILED_TEST.findall(output))
    reached, defining = dict.fromkeys(start), set()

    def rank(path: str) -> tuple[bool, bool]:
        return subject_of(path) not in subjects, path not in defining

    level = start
    for _ in range(IMPORT_DEPTH):
        shown = sorted((path for path in level if not hides(path)), key=rank)
        used: list[str] = []
        for path, data in tree.read(shown[:FILES_READ_AT_EACH_DEPTH]).items():
            text = plain(data.decode(errors="replace"))
            if (language := language_of(path)) and language.imports:
                used += language.imports(index, posixpath.dirname(path), text)
            if words.intersection(_DEFINITION.findall(text)):
                defining.add(path)
        level = [path for path in dict.fromkeys(used) if path not in reached]
        reached |= dict.fromkeys(level)
    # A test that starts a program imports nothing of it, but is often named after it.
    namesakes = (path for test in start if is_harness(test) for path in _namesakes(test, index))
    found = dict.fromkeys([*reached, *namesakes])
    return sorted((path for path in found if not is_harness(path)), key=rank)


def subject_of(path: str) -> str:
    """`number`, for `number.py`, `test_number.py` and `number.spec.ts`."""
    return _TEST_AFFIX.sub("", posixpath.splitext(posixpath.basename(path))[0].lower())


def _namesakes(test: str, index: SourceIndex) -> list[str]:
    subject = subject_of(test)
    if test.endswith(".bats"):  # `test/init.bats` tests `libexec/rbenv-init`
        return sorted(it for it in index.paths if it.endswith((f"/{subject}", f"-{subject}")))
    return index.ending_in(subject + posixpath.splitext(test)[1])


def _bounded(paths: Sequence[str], tree: Tree, options: Options) -> tuple[list[str], bool]:
    """As many of `paths` as may be edited and can be shown, and whether those are all."""
    taken: list[str] = []
    room, is_all = BYTES, True
    for path, size in islice(_editable(paths, tree, options), 2 * FILES):
        if len(taken) < FILES and (size <= room or not taken):
            taken.append(path)
            room -= size
        else:
            is_all = False
    return taken, is_all


def _editable(paths: Sequence[str], tree: Tree, options: Options) -> Iterator[tuple[str, int]]:
    allowed = set(matching(options, paths)) & tree.kinds.keys()
    source = (path for path in dict.fromkeys(paths) if path in allowed and not is_harness(path))
    while batch := list(islice(source, 2 * FILES)):
        sizes, _ = fit_files(tree, options, batch)
        yield from ((path, sizes[path]) for path in batch if path in sizes)
