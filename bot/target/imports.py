"""Which of a repository's files a source file leads to. It reads by pattern, so a file that does
not parse is read too, and it would rather name a file too many than one too few."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

NAMESAKES = 3  # a partial path that fits more files than this says nothing

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_C_FAMILY = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm")
_JVM = (".java", ".kt", ".scala")
_OTHERS = (".rb", ".php", ".cs", ".swift", ".sh", ".lua", ".pl", ".pm", ".ex", ".dart", ".zig")
SOURCE_SUFFIXES = (".py", ".go", ".rs", *_SCRIPTS, *_C_FAMILY, *_JVM, *_OTHERS)

_PYTHON_IMPORT = re.compile(
    r"^[ \t]*+(?:from +([\w.]++) +import *(\([^()]*+\)|.*)|import +(.*))", re.MULTILINE
)
_SCRIPT_IMPORT = re.compile(r"""\b(?:from|import|require)[ (]{0,3}["']([^"'\n]{1,200})["']""")
_INCLUDE = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+["<]([^">\n]++)', re.MULTILINE)
_GO_IMPORT = re.compile(r'^(?:import)?[ \t]++(?:[\w.]++ )?"([\w./-]{1,200})"$', re.MULTILINE)
_JVM_IMPORT = re.compile(r"^import +(?:static +)?([\w.]++)", re.MULTILINE)


class SourceIndex:
    """A repository's source files, tests included."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = {path for path in paths if path.endswith(SOURCE_SUFFIXES)}
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_directory: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(self.paths):
            directory, _, name = path.rpartition("/")
            self._by_name[name].append(path)
            self._by_directory[directory].append(path)

    def ending_in(self, tail: str, accepts: Callable[[str], bool] = bool) -> list[str]:
        named = self._by_name.get(posixpath.basename(tail), [])
        found = [path for path in named if f"/{path}".endswith(f"/{tail}") and accepts(path)]
        return found if len(found) <= NAMESAKES else []

    def inside(self, directory: str, suffix: str) -> list[str]:
        return [path for path in self._by_directory.get(directory, []) if path.endswith(suffix)]

    def existing(self, directory: str, names: Iterable[str]) -> list[str]:
        paths = (posixpath.normpath(posixpath.join(directory, name)) for name in names)
        return [path for path in paths if path in self.paths]

    def used_by(self, path: str, text: str) -> list[str]:
        for suffixes, read in _READERS:
            if path.endswith(suffixes):
                return list(dict.fromkeys(read(self, posixpath.dirname(path), text)))
        return []


def _python(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    modules = []
    for package, members, plain in _PYTHON_IMPORT.findall(text):
        names = re.findall(r"(?:^\(?|,)\s*+([\w.]+)", members or plain)
        prefix = package if package.endswith(".") or not package else f"{package}."
        modules += [*(prefix + name for name in names), package]
    for module in filter(None, dict.fromkeys(modules)):
        yield from _python_module(index, directory, module)


def _python_module(index: SourceIndex, directory: str, module: str) -> Iterator[str]:
    stem = module.lstrip(".").replace(".", "/")
    dots = len(module) - len(stem)
    for file in (f"{stem}.py", posixpath.join(stem, "__init__.py")):
        if dots:
            yield from index.existing(directory, ["../" * (dots - 1) + file])
        else:
            # `import json` does not mean `package/json.py`.
            found = index.existing(directory, [file]) or index.ending_in(file)
            yield from (p for p in found if f"{p.removesuffix(file)}__init__.py" not in index.paths)


def _script(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for name in dict.fromkeys(_SCRIPT_IMPORT.findall(text)):
        stem = re.sub(r"\.[cm]?jsx?$", "", name)  # TypeScript imports `a.ts` as `a.js`
        files = [stem + middle + suffix for middle in ("", "/index") for suffix in ("", *_SCRIPTS)]
        if name.startswith("."):
            entries = (f"{stem}/{d}/index{suffix}" for d in ("src", "lib") for suffix in _SCRIPTS)
            yield from index.existing(directory, files) or index.existing(directory, entries)
        elif name.startswith(("@/", "~/", "src/")):
            yield from (path for f in files for path in index.ending_in(f.partition("/")[2]))


def _c_family(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for name in dict.fromkeys(_INCLUDE.findall(text)):
        for header in index.existing(directory, [name]) or index.ending_in(name):
            yield header
            stem = posixpath.splitext(posixpath.basename(header))[0]
            yield from (path for suffix in _C_FAMILY for path in index.ending_in(stem + suffix))


def _go(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    packages = [directory]
    for name in _GO_IMPORT.findall(text):
        parts = name.split("/")
        tails = ("/".join(parts[n:]) for n in range(1, len(parts)))
        packages += [tail for tail in tails if index.inside(tail, ".go")][:1]
    for package in dict.fromkeys(packages):
        yield from (path for path in index.inside(package, ".go") if not path.endswith("_test.go"))


def _rust(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    """The crate's modules that the file speaks of, and the crate's root."""
    crate = re.sub(r"(?:^|(?<=/))(?:src|tests|benches)(?:/.*)?$", "src", directory, count=1)
    yield from index.existing(crate, ["lib.rs", "main.rs"])
    for pair in dict.fromkeys(re.findall(r"(?:\bmod |::)(\w++)|\b(\w++)(?=::)", text)):
        module = "".join(pair)
        for file in (f"{module}.rs", f"{module}/mod.rs"):
            yield from index.ending_in(file, lambda p: p.startswith((crate, directory)))


def _jvm(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for suffix in _JVM:
        yield from index.inside(directory.replace("src/test/", "src/main/"), suffix)
        for name in _JVM_IMPORT.findall(text):
            yield from index.ending_in(name.replace(".", "/") + suffix)


_READERS = (
    ((".py",), _python),
    (_SCRIPTS, _script),
    (_C_FAMILY, _c_family),
    ((".go",), _go),
    ((".rs",), _rust),
    (_JVM, _jvm),
)
