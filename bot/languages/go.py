"""Go, with its modules and `go test`."""

import re
from collections.abc import Iterator

from bot.git.files import Tree
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain
from bot.languages.source_index import SourceIndex

_IMPORT = re.compile(r'^(?:import)?[ \t]++(?:[\w.]++ )?"([\w./-]{1,200})"$', re.MULTILINE)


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
    return Toolchain("go", scripts, ("go mod download",), {"go-version": "stable"})


GO = Language(
    "Go",
    (".go",),
    set_up="go.mod go.sum .golangci.*",
    essence=lexed("go", unless=r'"C"|(?i:// *(?:unordered )?output:)'),  # cgo, and examples
    imports=_imports,
    toolchain=_toolchain,
)
