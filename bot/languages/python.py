"""Python, with pytest or unittest, and pip or uv."""

import ast
import io
import posixpath
import re
import shlex
import tokenize
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from bot.git.files import Tree
from bot.languages.comments import is_directive
from bot.languages.language import Language, Toolchain, manifest, text_of
from bot.languages.source_index import SourceIndex

_FILE_NAME = "<candidate>"
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_REPORT = "simmer-report.xml"
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_TEST = re.compile(r"(.*/)?(test_?[^/]*|[^/]*_test)\.py")
_REQUIREMENTS = re.compile(
    r"(requirements[-_/]?(dev|tests?|base)?|(dev|tests?)[-_.]requirements)\.txt"
)
_FOR_TESTS = ("test", "tests", "testing", "dev")
_IMPORT = re.compile(
    r"^[ \t]*+(?:from +([\w.]++) +import *(\([^()]*+\)|.*)|import +(.*))", re.MULTILINE
)


def _parse(text: str) -> None:
    # A filter for this name alone, since `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    compile(text, _FILE_NAME, "exec", dont_inherit=True)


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
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return None


def _directives(text: str) -> Iterator[tuple[int, str]]:
    """Each one's line, with the number of names before it, so that it cannot move unnoticed."""
    has_metadata = "# /// " in text  # a script's dependencies, in comments that look plain
    names = 0
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        names += token.type == tokenize.NAME
        if token.type == tokenize.COMMENT and (has_metadata or is_directive(token.string)):
            yield names, token.line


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
    if is_unittest:
        top = tests[0].partition("/")[0]
        is_found = top == tests[0] or f"{top}/__init__.py" in tree.kinds
        start = "" if is_found else f" -s {shlex.quote(top)}"
        scripts = {"evaluator": f"python3 -m unittest discover -v{start}"}
    else:
        # Without the flag, one module that fails to import would keep every test from running.
        flags = f"-q --continue-on-collection-errors --junitxml={_REPORT}"
        scripts = {"evaluator": f"python3 -m pytest {flags}", "report": _REPORT}
    runner = [] if is_unittest else ["pytest"]
    extras = _for_tests(project.get("project", {}).get("optional-dependencies", {}))
    groups = [f"--group {name}" for name in _for_tests(project.get("dependency-groups", {}))]
    if "uv.lock" in tree.kinds:
        sync = " ".join(["uv sync --frozen", *(f"--extra {name}" for name in extras), *groups])
        return Toolchain("uv", scripts, (sync, *(f"uv pip install {r}" for r in runner)))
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
    return Toolchain("python", scripts, tuple(install), versions)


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
    parse=_parse,
    essence=_essence,
    imports=_imports,
    toolchain=_toolchain,
)
