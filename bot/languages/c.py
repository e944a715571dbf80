"""C, C++, Objective-C and CUDA, with the totals that their hand-written harnesses print."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from bot.git.files import Tree
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain, text_of
from bot.languages.source_index import SourceIndex
from bot.languages.tally import STATUSES, Tally, TestStatus
from bot.languages.workflows import ci_scripts

_SUFFIXES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm", ".cu")
_BARE_TOTAL = re.compile(r"(?aim)^(?:tests? )?(passed|failed|skipped) *+[:=] *+(\d{1,9}) *+$")
_INCLUDE = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+["<]([^">\n]++)', re.MULTILINE)
_BUILD = "simmer-build"
_TRAP = """
#ifndef SIMMER_TRAP
#define SIMMER_TRAP
__attribute__((constructor)) static void simmer_trap(void) { __builtin_trap(); }
#endif
"""


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for name in dict.fromkeys(_INCLUDE.findall(text)):
        for header in index.existing(directory, [name]) or index.ending_in(name):
            yield header
            stem = posixpath.splitext(posixpath.basename(header))[0]
            yield from (path for suffix in _SUFFIXES for path in index.ending_in(stem + suffix))


def _toolchain(tree: Tree) -> Toolchain | None:
    lists = (path for path in tree.kinds if re.fullmatch(r"(?:[^/]+/)?CMakeLists\.txt", path))
    rules = "\n".join(text_of(tree, path) for path in lists)
    has_tests = re.search(r"(?i)enable_testing *\(|include *\( *CTest", rules)
    if "CMakeLists.txt" not in tree.kinds or not has_tests:
        return None
    build, report = f"cmake --build {_BUILD} --parallel 4", "report.xml"
    configure = " ".join([f"cmake -S . -B {_BUILD}", *_switches(tree, rules)])
    test = f"ctest --test-dir {_BUILD} --output-on-failure --no-tests=error"
    scripts = {
        "setup": f"{configure} && ({build} || true)",
        "validate": build,
        "evaluator": f"{test} --output-junit {report}",
        "report": f"{_BUILD}/{report}",
    }
    return Toolchain("cmake", scripts)


def _switches(tree: Tree, rules: str) -> list[str]:
    """The project's own options that build its tests, or that its CI turns on in every build."""
    lines = (
        line for script in ci_scripts(tree) for line in script.replace("\\\n", " ").split("\n")
    )
    builds = [line for line in lines if re.search(r"-D\w+=", line)]
    return [
        f"-D{name}=ON"
        for name in dict.fromkeys(re.findall(r"(?i)\boption *\(\s*(\w+)", rules))
        if re.search(r"(?:BUILD|ENABLE|WITH)_(?:UNIT_)?TEST(?:S|ING)?$", name)
        or (builds and all(f"-D{name}=ON" in line for line in builds))
    ]


def _read_bare_totals(lines: list[str]) -> Iterator[Tally]:
    """`PASSED: 16` and `FAILED: 0`, each on a line of its own, from any number of programs."""
    text = "\n".join(lines)
    totals: Counter[TestStatus] = Counter()
    for found in _BARE_TOTAL.finditer(text):
        totals[STATUSES[found[1].lower()]] += int(found[2])
    if "passed" in totals and "failed" in totals:
        # make stops at the first program that fails.
        yield Tally(totals=totals, stopped=totals["failed"] > 0 and ": *** [" in text)


C = Language(
    "C",
    _SUFFIXES,
    set_up="cmakelists.txt",
    test_opening=r"TEST\w*+\(|(?:\w++ )??void ",
    silencers=r"""
        \bNOLINT\w*+ | \bdiagnostic\s++ignored.* | \bwarning\s*+\(\s*+(?:disable|suppress).*
        | \bcppcheck-suppress | \bLCOV_EXCL_\w++ | \bGTEST_SKIP\b | \bTEST_IGNORE | \bno_sanitize
        """,
    essence=lexed("cpp", unless=r"#\s*if\s+0"),  # which Pygments takes for a comment
    trap=lambda text: text + _TRAP,
    imports=_imports,
    toolchain=_toolchain,
    runners={r"(?i)passed *+[:=]": _read_bare_totals},
)
