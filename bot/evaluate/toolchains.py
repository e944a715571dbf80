"""Reads from a repository's manifests how its dependencies are installed and its tests are run."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.errors import Refusal
from bot.git.files import Tree, plain

_REPORT = "simmer-report.xml"
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_PYTHON_TEST = re.compile(r"(.*/)?(test_?[^/]*|[^/]*_test)\.py")
_REQUIREMENTS = re.compile(
    r"(requirements[-_/]?(dev|tests?|base)?|(dev|tests?)[-_.]requirements)\.txt"
)
_FOR_TESTS = ("test", "tests", "testing", "dev")
_NODE_FLAGS = {
    "vitest": "--run --reporter=verbose",
    "jest": "--verbose",
    "mocha": "--reporter spec",
}
_NODE_INSTALLS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "npx --yes corepack pnpm install --frozen-lockfile",
    "yarn.lock": "npx --yes corepack yarn install",
}
_NODE_SUFFIXES = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte")
SOURCE_SUFFIXES = (
    *("c", "h", "cc", "cpp", "hpp", "py", "go", "rs", "rb", "java", "sh"),
    *_NODE_SUFFIXES,
)


@dataclass(frozen=True)
class Toolchain:
    name: str
    suffixes: tuple[str, ...]  # of its source files
    scripts: Mapping[str, str]  # by config key; the evaluator names every test
    install: tuple[str, ...] = ()  # shell lines that fetch the dependencies into a checkout
    versions: Mapping[str, str] = field(default_factory=dict)  # its set-up action's inputs


def toolchains_of(tree: Tree) -> list[Toolchain]:
    """Those at the root that have tests. `make` usually wraps one of the others."""
    found = [toolchain for read in (_rust, _go, _python, _node) if (toolchain := read(tree))]
    return found or list(filter(None, [_make(tree)]))


def _python(tree: Tree) -> Toolchain | None:
    tests = [path for path in tree.kinds if _PYTHON_TEST.fullmatch(path)]
    requirements = [path for path in tree.kinds if _REQUIREMENTS.fullmatch(path)]
    manifests = [path for path in (*_PYTHON_MANIFESTS, *requirements) if path in tree.kinds]
    is_alone = not {"Cargo.toml", "go.mod", "package.json", "Makefile"} & tree.kinds.keys()
    if not tests or not (manifests or is_alone):
        return None
    project = _parsed(tree, "pyproject.toml", tomllib.loads)
    is_unittest = not any("pytest" in _text(tree, path) for path in manifests) and all(
        "unittest" in (text := _text(tree, path)) and "pytest" not in text for path in tests[:20]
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
        return Toolchain("uv", ("py",), scripts, (sync, *(f"uv pip install {r}" for r in runner)))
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
    return Toolchain("python", ("py",), scripts, tuple(install), versions)


def _node(tree: Tree) -> Toolchain | None:
    script = str(_parsed(tree, "package.json", json.loads).get("scripts", {}).get("test", ""))
    if not script or "no test specified" in script:
        return None
    words = re.split(r"&&|[|;]", script)[-1].split()  # npm adds flags to the last command only
    flags = next((f" -- {flags}" for name, flags in _NODE_FLAGS.items() if name in words), "")
    evaluator = f"npm test{flags}"
    if "--test" in words and "--test-reporter" not in script:
        evaluator = "NODE_OPTIONS=--test-reporter=tap npm test"
    locked = (line for lock, line in _NODE_INSTALLS.items() if lock in tree.kinds)
    pinned = next((name for name in (".nvmrc", ".node-version") if name in tree.kinds), None)
    versions = {"node-version-file": pinned} if pinned else {"node-version": "lts/*"}
    install = next(locked, "npm install --no-package-lock")
    return Toolchain("node", _NODE_SUFFIXES, {"evaluator": evaluator}, (install,), versions)


def _rust(tree: Tree) -> Toolchain | None:
    if "Cargo.toml" not in tree.kinds:
        return None
    is_workspace = "workspace" in _parsed(tree, "Cargo.toml", tomllib.loads)
    test = "cargo test --workspace" if is_workspace else "cargo test"
    scripts = {"setup": f"{test} --no-run || true", "evaluator": f"{test} --no-fail-fast"}
    is_pinned = {"rust-toolchain", "rust-toolchain.toml"} & tree.kinds.keys()
    install = ("rustup toolchain install", "cargo fetch") if is_pinned else ("cargo fetch",)
    return Toolchain("rust", ("rs",), scripts, install)


def _go(tree: Tree) -> Toolchain | None:
    if "go.mod" not in tree.kinds:
        return None
    scripts = {"setup": "go test -run NONE ./... || true", "evaluator": "go test -v -count=1 ./..."}
    return Toolchain("go", ("go",), scripts, ("go mod download",), {"go-version": "stable"})


def _make(tree: Tree) -> Toolchain | None:
    rules = "\n".join(_text(tree, name) for name in ("GNUmakefile", "Makefile", "makefile"))
    for goal in ("test", "check", "tests"):
        if re.search(rf"(?m)^(?:[\w-]+ +)*{goal}(?: +[\w-]+)* *:(?!=)", rules):
            return Toolchain("make", SOURCE_SUFFIXES, {"evaluator": f"make --keep-going {goal}"})
    return None


def _for_tests(declared: Mapping[str, Any]) -> list[str]:
    """One of them: `dev` holds far more than tests need, so it comes last."""
    return [name for name in _FOR_TESTS if name in declared][:1]


def _text(tree: Tree, path: str) -> str:
    return plain(tree.read([path]).get(path, b"").decode(errors="replace"))


def _parsed(tree: Tree, path: str, parse: Callable[[str], Any]) -> dict[str, Any]:
    try:
        return dict(parse(text)) if (text := _text(tree, path)).strip() else {}
    except (ValueError, TypeError) as error:
        raise Refusal(f"`{path}` cannot be read: {error}.") from error
