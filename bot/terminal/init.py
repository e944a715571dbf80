"""`simmer init`: a commented config and a workflow, fitted to the repository."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from importlib.metadata import distribution
from pathlib import Path, PurePosixPath

from bot.config.layers import every_profile
from bot.config.loader import CONFIG_PATHS
from bot.errors import Refusal
from bot.evaluate.detect_evaluator import as_config, found_scripts
from bot.git.local_tree import LocalTree, git_root
from bot.languages.catalog import SOURCE_SUFFIXES, toolchains_of
from bot.languages.language import Toolchain
from bot.sandbox.dependencies import virtualenvs_in
from bot.target.sections import is_prose
from bot.terminal.check import find_config, read_config
from bot.terminal.init_cases import case_profiles
from bot.terminal.init_workflow import workflow_for

WORKFLOW_PATH = ".github/workflows/simmer.yml"
_UNKNOWN_REPOSITORY, _UNKNOWN_COMMIT = "OWNER/simmer", "0" * 40
_IF_PRIVATE = (
    "If Simmer's repository, which the workflow uses, is private, open it to its owner's "
    "repositories there, under Settings > Actions > General > Access. Only private ones can then "
    "use it: a public one, or another owner's, needs a copy of Simmer that it can reach."
)

_NO_CHECKS = (
    "Found no tests that Simmer knows how to run. Until the config has an `evaluator` that runs "
    "them, a change to code waits for `/simmer apply`."
)

_HEAD = """\
# Simmer reads this file from the default branch. Every key is optional.
# `simmer check` validates it.

iterations: 3
budget_usd: 5 # for each command
apply: auto # a confirmed gain lands by itself; `manual` waits for `/simmer apply`

# With no path in the comment, the first profile that matches a changed file is used.
# Where no criteria are given, the model proposes some and shows them as config to paste.
profiles:
"""
_PROMPTS = """\
  prompts:
    paths: ["prompts/"]
    criteria:
      precision: Each instruction can be read in only one way.
      predictability: The output's format is fully specified.
      edge cases: It says what to do with empty, odd or hostile input.
"""
_PROSE = """\
  prose:
    paths: {paths}
    criteria: # each says what 10/10 looks like
      clarity: A newcomer follows it without rereading.
      actionability: The reader knows what to do next.
"""
_CODE = """\
  {name}:
    paths: {paths}
    criteria:
      simplicity: Nothing could be removed without losing behaviour.
      robustness: Bad input gets a clear error.
{scripts}
"""
_ABOUT_SCRIPTS = "# Scripts run in a sandbox, on a copy of the repository, with no network."
_ABOUT_SETUP = (
    "# `setup` compiles once what does not change. Code that fails to build is no obstacle."
)


def initialise(cwd: Path) -> bool:
    """Whether the config, new or kept, has scripts for a preflight to try."""
    root = _root_of(cwd)
    tree = LocalTree(root, ["."])
    toolchains = toolchains_of(tree)
    path = find_config(root) or root / CONFIG_PATHS[0]
    is_new = not path.exists()
    _create(path, root, config_for(tree, toolchains))
    _create(root / WORKFLOW_PATH, root, workflow_for(_own_action(), toolchains))
    has_scripts = any(options.scripts for options in every_profile(read_config(path)).values())
    if not has_scripts and not toolchains:
        print(_NO_CHECKS)
    for line in (line for found in toolchains for line in found.checks.values()):
        if is_new and not _is_installed(line, root):
            print(f"Your CI runs `{line}`, which is not installed here. It is left as a comment.")
    return has_scripts


def print_next_steps(cwd: Path) -> None:
    root = _root_of(cwd)
    steps = [
        "Add the secret: gh secret set ANTHROPIC_API_KEY",
        _IF_PRIVATE,
        "Commit both files to the default branch.",
        "Comment /simmer on a pull request.",
    ]
    if f"uses: {_UNKNOWN_REPOSITORY}".encode() in (root / WORKFLOW_PATH).read_bytes():
        steps.insert(0, "In the workflow, set `uses:` to Simmer's repository and a commit of it.")
    print("\nNext:", *(f"  {n}. {step}" for n, step in enumerate(steps, 1)), sep="\n")
    if lines := [line for found in toolchains_of(LocalTree(root, ["."])) for line in found.install]:
        print("\nHere, scripts use the dependencies that you have installed. The workflow runs:")
        print(*(f"  {line}" for line in lines), sep="\n")


def config_for(tree: LocalTree, toolchains: Sequence[Toolchain]) -> str:
    paths = [path for path in tree.kinds if not path.startswith(".")]
    suffixes = {PurePosixPath(path).suffix.lower() for path in paths}
    prose = [f"*{s}" for s in suffixes if s != ".txt" and is_prose(f"any{s}")] or ["*.md"]
    profiles = list(case_profiles(tree))
    profiles += [_PROMPTS] if any(path.startswith("prompts/") for path in paths) else []
    profiles.append(_PROSE.format(paths=json.dumps(sorted(prose))))
    for toolchain in toolchains:
        lines = [_ABOUT_SCRIPTS, *([_ABOUT_SETUP] if "setup" in toolchain.scripts else [])]
        lines += _script_lines(toolchain, tree.root)
        name = "code" if toolchain is toolchains[0] else toolchain.name
        patterns = [*_patterns(toolchain.suffixes, suffixes), *toolchain.directories]
        profiles.append(_code(name, patterns or ["*"], lines))
    if not toolchains and (patterns := _patterns(SOURCE_SUFFIXES, suffixes)):
        guess = found_scripts(tree, []) or {"evaluator": "./your-test-command"}
        lines = [f"{_ABOUT_SCRIPTS} Remove the # to use these."]
        lines += [f"# {line}" for line in as_config(guess).splitlines()]
        profiles.append(_code("code", patterns, lines))
    return _HEAD + "".join(profiles)


def _script_lines(toolchain: Toolchain, root: Path) -> Iterator[str]:
    for key, script in toolchain.scripts.items():
        if key != "evaluator" or not toolchain.checks:
            yield as_config({key: script})
            continue
        yield "evaluator: # as your CI runs them; each guards the others"
        for name, line in {"tests": script, **toolchain.checks}.items():
            is_off = name != "tests" and not _is_installed(line, root)
            yield f"  {'# ' * is_off}{as_config({name: line})}"


def _is_installed(line: str, root: Path) -> bool:
    """A check that cannot start would stop every run."""
    places = [*(str(venv / "bin") for venv in virtualenvs_in([root])), *os.get_exec_path()]
    return bool(shutil.which(line.split()[0], path=os.pathsep.join(places)))


def _patterns(wanted: Sequence[str], present: Collection[str]) -> list[str]:
    return [f"*{suffix}" for suffix in wanted if suffix in present]


def _code(name: str, patterns: Sequence[str], lines: Sequence[str]) -> str:
    scripts = "\n".join(f"    {line}" for line in lines)
    return _CODE.format(name=name, paths=json.dumps(patterns), scripts=scripts)


def _root_of(cwd: Path) -> Path:
    if (root := git_root(cwd)) is None:
        raise Refusal("This is not a git repository. Run `simmer init` inside one.")
    return root


def _own_action() -> str:
    """The repository and commit that this copy was installed from, as far as pip knows."""
    source = json.loads(distribution("simmer-bot").read_text("direct_url.json") or "{}")
    hosted = re.fullmatch(
        r"(?:https|ssh)://[^/]+/([\w.-]+/[\w.-]+?)(?:\.git)?", source.get("url", "")
    )
    commit = source.get("vcs_info", {}).get("commit_id")
    repository = hosted[1] if hosted and commit else _UNKNOWN_REPOSITORY
    return f"{repository}@{commit or _UNKNOWN_COMMIT}"


def _create(path: Path, root: Path, content: str) -> None:
    name = path.relative_to(root)
    if path.exists() or path.is_symlink():
        print(f"Kept {name}, which already exists.")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")
    except OSError as error:
        raise Refusal(f"`{name}` cannot be written: {error.strerror}.") from error
    print(f"Wrote {name}.")
