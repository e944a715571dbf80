"""Python, with pytest or unittest, and pip or uv."""

import ast
import io
import posixpath
import re
import shlex
import tokenize
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from bot.git.files import Tree
from bot.languages.advice import INSTALL, NO_TESTS, NOT_INSTALLED
from bot.languages.comments import is_directive
from bot.languages.language import Language, Toolchain, manifest, text_of
from bot.languages.python_runners import read_pytest, read_unittest
from bot.languages.source_index import SourceIndex
from bot.languages.workflows import ci_commands, named_checks

_FILE_NAME = "<candidate>"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DOCUMENTED = (ast.Module, ast.ClassDef, *_FUNCTIONS)
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError)
_REPORT = "simmer-report.xml"
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_TEST = re.compile(r"(.*/)?(test_?[^/]*|[^/]*_test)\.py")
_REQUIREMENTS = re.compile(
    r"(requirements[-_/]?(dev|tests?|base)?|(dev|tests?)[-_.]requirements)\.txt"
)
_FOR_TESTS = ("test", "tests", "testing", "dev")
_LAUNCHER = re.compile(
    r"^(?:(?:uv|poetry|pdm|pipenv) run (?:--(?:frozen|locked|no-sync) )*)?"
    r"(?:(?:python3? -m )?coverage run (?:-\S+ )*?-m |python3? -m )?"
)
_CHECKERS = {
    r"(?:mypy|pyright)\b": "types",
    r"(?:ruff check|flake8|pycodestyle|pylint)\b": "lint",
    r"(?:ruff format|black|isort)\b.* --check": "format",
}
_MOST_TEST_RUNS = 3
_SHELL_WORD = re.compile(r"""(?:'[^']*+'|"[^"]*+"|\S)++""")
_CHOOSE_BY_VALUE = ("-m", "-k", "-c", "--ignore", "--deselect", "--doctest-glob")
_CHOOSES = re.compile(rf"--doctest-modules|(?:{'|'.join(_CHOOSE_BY_VALUE)})(?:=.+)?")
_TAKES_A_VALUE = re.compile(r"--(?!doctest-modules|verbose)[\w-]+")
_IMPORT = re.compile(
    r"^[ \t]*+(?:from +([\w.]++) +import *(\([^()]*+\)|.*)|import +(.*))", re.MULTILINE
)

_DOCTEST = re.compile(r"(?m)^[ \t]*+>>>.*(?:\n[ \t]*+(?!>>>|\"{3}|'{3}|`{3}).+)*+")
_DOCSTRING_END = re.compile(r"(?s)(?:\"{3}|'{3})[ \t]*+(?:\n.*)?\Z")
_TEST_FUNCTION = re.compile(r"(?m)^([ \t]*+)(?:async )?def test\w*\(.*(?:\n++\1[ \t)].*)*+")
_SILENCERS = r"""
    \#\s*+(?:type|pyright|ty|pyrefly):\s*+ignore(?:\[[^\]\n]*+\])? | \#\s*+(?:mypy|pyright):.*
    | \#\s*+(?:(?:ruff|flake8):\s*+)?(?i:noqa)(?::(?:[\ ,]*+[A-Z]++\d++)++)?
    | \#\s*+(?:pylint:\s*+(?:disable|skip-file)[\w=,-]*+|nosec|pragma:\s*+no\s(?:cover|branch))
    | \#\s*+(?:fmt|isort):\s*+(?:off|skip) | \#\s*+ruff:\s*+(?:disable|ignore).*
    | doctest:.*\+SKIP | __doctest_skip__ | \b__test__\ *=
    | \b(?:pytest|mark|unittest)\.(?:skip\w*+|xfail|importorskip|expectedFailure)
    | \b[sS]kipTest\b | @(?:typing\.)?no_type_check
    """

_START_FAULTS = {
    r"No module named '(_?pytest|nose2?|tox|nox|coverage)'": NOT_INSTALLED,
    r"^\S*(?:python|pypy)[\d.]*: No module named '?([\w.]+)": (
        f"Python has no module {{}}. {INSTALL}"
    ),
    r"^\S*python[\d.]*: can't open file '(?:[^'\n]*/)?([^'/\n]+)'": (
        "There is no file {}. Commit it, or correct the path or `workspace`."
    ),
    r"Failed to spawn: `([^`\n]+)`": NOT_INSTALLED,
    r"error: unrecognized arguments: (--[\w-]+).*\n +inifile:": (
        "pytest does not know the option {}. Install the plugin that adds it in `setup`."
    ),
    r"^(?:=+ )?(?:no tests ran|\d+ deselected) in \d|^Ran 0 tests": NO_TESTS,
    r"^ERROR: file or directory not found": NO_TESTS,
}


def _parse(text: str, flags: int = 0) -> Any:
    # A filter for this name alone, since `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    return compile(text, _FILE_NAME, "exec", flags, dont_inherit=True)


def _essence(text: str) -> object:
    try:
        _parse(text)
        module = ast.parse(text, _FILE_NAME)
        for node in ast.walk(module):
            if isinstance(node, _DOCUMENTED) and "__doc__" not in text:
                docstring = ast.get_docstring(node)
                if docstring is not None and ">>>" not in docstring:
                    del node.body[0]
        return ast.dump(module), list(_directives(text))
    except _UNPARSABLE:
        return None


def _directives(text: str) -> Iterator[tuple[int, str]]:
    """Each one's line, with the number of names before it, so that it cannot move unnoticed."""
    has_metadata = "# /// " in text  # a script's dependencies, in comments that look plain
    names = 0
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        names += token.type == tokenize.NAME
        if token.type == tokenize.COMMENT and (has_metadata or is_directive(token.string)):
            yield names, token.line


def doctests(text: str) -> Iterator[str]:
    """Each example, with the output that it expects."""
    for found in _DOCTEST.finditer(text):
        yield " ".join(_DOCSTRING_END.sub("", found[0]).split())


def _inner_tests(text: str) -> Iterator[str]:
    yield from doctests(text)
    for found in _TEST_FUNCTION.finditer(text):
        if "assert" in found[0]:  # unlike a `test_connection` that the program itself calls
            yield " ".join(found[0].split())


def _redefined_tests(before: str, after: str) -> list[str]:
    """A name's last binding wins, so one more takes a test's place without touching its lines."""
    try:
        old, new = (list(_bindings(_parse(text, ast.PyCF_ONLY_AST))) for text in (before, after))
    except _UNPARSABLE:
        return []  # the syntax check speaks of that
    tests = {it for it, node in old if isinstance(node, _FUNCTIONS) and node.name[:4] == "test"}
    added = Counter(name for name, _ in new) - Counter(name for name, _ in old)
    return [name for name in added if name in tests]


def _bindings(parent: ast.AST, scope: str = "") -> Iterator[tuple[str, ast.AST]]:
    """Of the names in a module and in its classes, such as `TestHalf.test_odd`."""
    for node in ast.iter_child_nodes(parent):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield scope + node.name, node
                if isinstance(node, ast.ClassDef):
                    yield from _bindings(node, f"{scope}{node.name}.")
            case ast.Name() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                yield scope + ast.unparse(node), node
            case ast.alias():
                yield scope + (node.asname or node.name), node
            case _:
                yield from _bindings(node, scope)


def _trap(text: str) -> str:
    main = re.search(r"(?m)^if __name__ == ", text)  # what follows that may never be reached
    start = main.start() if main else len(text)
    parts = (text[:start].rstrip(), "chr(-1)", text[start:].rstrip())
    return "\n\n\n".join(filter(None, parts)) + "\n"


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    modules = []
    for package, members, plain in _IMPORT.findall(text):
        names = re.findall(r"(?:^\(?|,)\s*+([\w.]+)", members or plain)
        prefix = package if package.endswith(".") or not package else f"{package}."
        modules += [*(prefix + name for name in names), package]
    for module in filter(None, dict.fromkeys(modules)):
        yield from _module(index, directory, module)


def _module(index: SourceIndex, directory: str, module: str) -> Iterator[str]:
    stem = module.lstrip(".").replace(".", "/")
    dots = len(module) - len(stem)
    for file in (f"{stem}.py", posixpath.join(stem, "__init__.py")):
        if dots:
            yield from index.existing(directory, ["../" * (dots - 1) + file])
        else:
            # `import json` does not mean `package/json.py`.
            found = index.existing(directory, [file]) or index.ending_in(file)
            yield from (p for p in found if f"{p.removesuffix(file)}__init__.py" not in index.paths)


def _toolchain(tree: Tree) -> Toolchain | None:
    tests = [path for path in tree.kinds if _TEST.fullmatch(path)]
    requirements = [path for path in tree.kinds if _REQUIREMENTS.fullmatch(path)]
    manifests = [path for path in (*_MANIFESTS, *requirements) if path in tree.kinds]
    is_alone = not {"Cargo.toml", "go.mod", "package.json", "Makefile"} & tree.kinds.keys()
    if not tests or not (manifests or is_alone):
        return None
    project = manifest(tree, "pyproject.toml", tomllib.loads)
    is_unittest = not any("pytest" in text_of(tree, path) for path in manifests) and all(
        "unittest" in (text := text_of(tree, path)) and "pytest" not in text for path in tests[:20]
    )
    commands = [_LAUNCHER.sub("", line) for line in ci_commands(tree)]
    checks = named_checks(commands, _CHECKERS)
    runner = list(dict.fromkeys(line.split()[0] for line in checks.values()))
    choices = [_chosen_tests(line, tree) for line in commands if re.match(r"pytest(?: |$)", line)]
    if is_unittest and not choices:
        top = tests[0].partition("/")[0]
        is_found = top == tests[0] or f"{top}/__init__.py" in tree.kinds
        start = "" if is_found else f" -s {shlex.quote(top)}"
        is_usual = all(posixpath.basename(path).startswith("test") for path in tests)
        names = "" if is_usual else " -p '*test*.py'"
        scripts = {"evaluator": f"python3 -m unittest discover -v{start}{names}"}
    else:
        # Without the flag, one module that fails to import would keep every test from running.
        flags = f"-q --continue-on-collection-errors --junitxml={_REPORT}"
        first, *others = list(dict.fromkeys(choices))[:_MOST_TEST_RUNS] or [""]
        scripts = {"evaluator": f"python3 -m pytest {flags} {first}".strip(), "report": _REPORT}
        more = (f"python3 -m pytest -v {choice}".strip() for choice in others)
        checks = {f"tests {n}": line for n, line in enumerate(more, 2)} | checks
        runner.insert(0, "pytest")
    extras = _for_tests(project.get("project", {}).get("optional-dependencies", {}))
    groups = [f"--group {name}" for name in _for_tests(project.get("dependency-groups", {}))]
    if "uv.lock" in tree.kinds:
        sync = " ".join(["uv sync --frozen", *(f"--extra {name}" for name in extras), *groups])
        return Toolchain(
            "uv", scripts, (sync, *(f"uv pip install {r}" for r in runner)), checks=checks
        )
    wanted = [*(f"-r {path}" for path in requirements), *groups, *runner]
    if "setup.py" in tree.kinds or project.keys() & {"project", "build-system"}:
        wanted.insert(0, f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    install = ["python3 -m venv .venv"]
    install += [".venv/bin/pip install --upgrade pip"] if groups else []  # `--group` is recent
    install += [f".venv/bin/pip install {' '.join(wanted)}"] if wanted else []
    versions = {"python-version": "3.x"}
    if ".python-version" in tree.kinds:
        versions = {"python-version-file": ".python-version"}
    elif "requires-python" in project.get("project", {}):
        versions = {"python-version-file": "pyproject.toml"}
    return Toolchain("python", scripts, tuple(install), versions, checks=checks)


def _chosen_tests(line: str, tree: Tree) -> str:
    """The words that say which tests run. The rest may need a plugin, or change the output."""
    words = _SHELL_WORD.findall(line)
    kept = []
    for before, word in pairwise(words):
        path = word.removeprefix("./").rstrip("/")
        is_path = any(it == path or it.startswith(f"{path}/") for it in tree.kinds)
        is_a_value = _TAKES_A_VALUE.fullmatch(before)
        if _CHOOSES.fullmatch(word) or before in _CHOOSE_BY_VALUE or (is_path and not is_a_value):
            kept.append(word)
    return " ".join(kept)


def _for_tests(declared: Mapping[str, Any]) -> list[str]:
    """One of them: `dev` holds far more than tests need, so it comes last."""
    return [name for name in _FOR_TESTS if name in declared][:1]


PYTHON = Language(
    "Python",
    suffixes=(".py", ".pyw"),
    inert=(".pyi",),
    tests="conftest.py",
    set_up="""
        pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc *.pth
        sitecustomize.py usercustomize.py pytest.py pytest/ unittest.py unittest/
        pyproject.toml setup.py setup.cfg requirements*.txt constraints*.txt pipfile
        ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json .flake8 .pylintrc
        """,
    test_opening=r"(?:async )?def test",
    inner_tests=_inner_tests,
    redefined_tests=_redefined_tests,
    silencers=_SILENCERS,
    test_tools=r"""(?:\b(?:import|from)\ |['"])(?:unittest|_?pytest)\b | PYTEST_CURRENT_TEST""",
    parse=_parse,
    trap=_trap,
    essence=_essence,
    imports=_imports,
    toolchain=_toolchain,
    runners={r" in \d+\.\d+ ?s": read_pytest, r"\nRan \d": read_unittest},
    start_faults=_START_FAULTS,
    homes={"PYENV_ROOT": ".pyenv"},
    choices=("PYENV_VERSION",),
    offline={"UV_OFFLINE": "1"},
)
