"""`simmer init`: a commented config and a workflow, fitted to the repository."""

import json
import re
from collections import Counter
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path, PurePosixPath

from bot.config.loader import CONFIG_PATHS
from bot.errors import Refusal
from bot.evaluate.detect_evaluator import as_config, found_commands
from bot.git.local_tree import LocalTree, git_root
from bot.target.sections import is_prose
from bot.terminal.check import find_config

WORKFLOW_PATH = ".github/workflows/simmer.yml"
_UNKNOWN_REPOSITORY, _UNKNOWN_COMMIT = "OWNER/simmer", "0" * 40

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
  code:
    paths: {paths}
    criteria:
      simplicity: Nothing could be removed without losing behaviour.
      robustness: Bad input gets a clear error.
    # Commands run in a sandbox, on a copy of the repository. Remove the # to use these.
{commands}
"""
_CODE_SUFFIXES = {".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".java", ".c", ".cpp"}


def initialise(cwd: Path) -> None:
    root = git_root(cwd)
    if root is None:
        raise Refusal("This is not a git repository. Run `simmer init` inside one.")
    action = _own_action()
    config = find_config(root) or root / CONFIG_PATHS[0]
    _create(config, root, config_for(LocalTree(root, ["."])))
    _create(root / WORKFLOW_PATH, root, workflow_for(action))
    steps = [
        "Add the secret: gh secret set ANTHROPIC_API_KEY",
        "Commit both files to the default branch.",
        "Comment /simmer on a pull request.",
    ]
    if f"uses: {_UNKNOWN_REPOSITORY}".encode() in (root / WORKFLOW_PATH).read_bytes():
        steps.insert(0, "In the workflow, set `uses:` to Simmer's repository and a commit of it.")
    print("\nNext:", *(f"  {n}. {step}" for n, step in enumerate(steps, 1)), sep="\n")


def config_for(tree: LocalTree) -> str:
    paths = [path for path in tree.kinds if not path.startswith(".")]
    suffixes = Counter(PurePosixPath(path).suffix.lower() for path in paths)
    prose = [f"*{s}" for s in suffixes if s != ".txt" and is_prose(f"any{s}")] or ["*.md"]
    code = [f"*{s}" for s, _ in suffixes.most_common() if s in _CODE_SUFFIXES]
    found = found_commands(tree, [], suites=True) or {"evaluator": "./your-test-command"}
    commands = "\n".join(f"    # {line}" for line in as_config(found).splitlines())
    return (
        _HEAD
        + (_PROMPTS if any(path.startswith("prompts/") for path in paths) else "")
        + _PROSE.format(paths=json.dumps(sorted(prose)))
        + (_CODE.format(paths=json.dumps(code), commands=commands) if code else "")
    )


def workflow_for(action: str) -> str:
    template = files("bot.terminal") / "templates" / "workflow.yml"
    return template.read_text("utf-8").replace("uses: ACTION", f"uses: {action}")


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
