"""Go, with its modules and `go test`."""

import re
from collections.abc import Iterator

from bot.git.files import Tree
from bot.languages.advice import NO_MANIFEST
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain
from bot.languages.source_index import SourceIndex
from bot.languages.tally import STATUSES, Tally, TestStatus
from bot.languages.workflows import ci_commands, named_checks

_IMPORT = re.compile(r'^(?:import)?[ \t]++(?:[\w.]++ )?"([\w./-]{1,200})"$', re.MULTILINE)

_GO_TEST = re.compile(r" *+--- (PASS|FAIL|SKIP): (\S++) \(\d")
_GO_PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)(.*)")


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    packages = [directory]
    for name in _IMPORT.findall(text):
        parts = name.split("/")
        tails = ("/".join(parts[n:]) for n in range(1, len(parts)))
        packages += [tail for tail in tails if index.inside(tail, ".go")][:1]
    for package in dict.fromkeys(packages):
        yield from (path for path in index.inside(package, ".go") if not path.endswith("_test.go"))


def _toolchain(tree: Tree) -> Toolchain | None:
    if "go.mod" not in tree.kinds:
        return None
    scripts = {"setup": "go test -run NONE ./... || true", "evaluator": "go test -v -count=1 ./..."}
    checks = named_checks(ci_commands(tree), {r"go vet\b": "vet"})
    return Toolchain("go", scripts, ("go mod download",), {"go-version": "stable"}, checks=checks)


def _read_go(lines: list[str]) -> Iterator[Tally]:
    is_verbose = any(line.startswith("=== RUN ") for line in lines)
    tests: list[tuple[str, TestStatus]] = []
    has_panicked = False
    for line in lines:
        has_panicked = has_panicked or line.startswith("panic: ")
        if found := _GO_TEST.match(line):
            tests.append((found[2], STATUSES[found[1].lower()]))
        elif found := _GO_PACKAGE.match(line):
            package, status = found[2], STATUSES[found[1].strip().lower()]
            named = [(f"{package}.{name}", result) for name, result in tests]
            failures = [name for name, result in named if result == "failed"]
            if is_verbose or found[3].endswith(" failed]"):  # or it did not build
                tally = Tally(named, stopped=has_panicked)
                if status == "failed" and not failures:
                    tally.add_error(package)
            else:  # only failing tests are named, so the package stands for the rest
                status = "skipped" if "[no tests to run]" in found[3] else status
                tally = Tally([(package, status)], errors=failures, hides_tests=True)
                tally.stopped, tally.incomplete = has_panicked, status == "failed" and not failures
            yield tally
            tests, has_panicked = [], False


GO = Language(
    "Go",
    (".go",),
    set_up="go.mod go.sum .golangci.*",
    test_opening=r"func Test",
    silencers=r"""
        //\s*+(?:nolint[\w:,]*+|lint:(?:file-)?ignore|\#nosec|go:build\ ignore)
        | \b(?:t|b|tb)\.Skip(?:f|Now)?\( | \btesting\.Testing\(
        """,
    essence=lexed("go", unless=r'"C"|(?i:// *(?:unordered )?output:)'),  # cgo, and examples
    trap=lambda text: f"{text.rstrip()}\n\nfunc init() {{ panic(0) }}\n",
    imports=_imports,
    toolchain=_toolchain,
    runners={r"\n(?:ok  |FAIL)\t": _read_go},
    start_faults={r"go\.mod file not found|does not contain main module": NO_MANIFEST},
    homes={"GOROOT": None},
    choices=("GOTOOLCHAIN",),
    offline={"GOPROXY": "off"},
)
