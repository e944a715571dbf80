"""Finds scripts that could serve as an evaluator. Simmer suggests them and never runs them."""

import json
import posixpath
import re
import shlex
from contextlib import suppress

from bot.config.schema import Options
from bot.errors import Refusal
from bot.git.files import Tree
from bot.languages.catalog import toolchains_of
from bot.target.definition import Target
from bot.target.sections import is_prose

_SCRIPTS = {
    "evaluator": ("evaluate", "eval", "benchmark", "run_tests", "test"),
    "validate": ("validate", "check"),
}
_RUNNERS = {".sh": "sh", ".py": "python3", ".js": "node"}
_NEEDS_TESTS = re.compile(
    r"\b(?:(?:make|get|until)\b[\w ]{0,25}\b(?:tests?|specs|build|ci|checks)\b (?:to |are |is )?"
    r"(?:pass(?:es|ing)?|green)"
    r"|fix (?:the |all |my )*(?:(?:failing|broken|red) (?:tests?|specs|build|checks|ci)"
    r"|(?:ci|checks|build)(?= *(?:$|[.,;!\n]|and |but |please\b|failures?\b|errors?\b))))\b",
    re.IGNORECASE,
)
_COURTESIES = {"please", "can", "could", "you", "again", "thanks", "failures", "errors"}
_BEFORE_A_RULE = re.compile(
    r"(?:[,.;]\s(?:and\s|but\s)?|\s(?:and|but)\s)(?=(?:never|always|do not|don['’]t|keep|leave)\b)",
    re.IGNORECASE,
)


def found_scripts(tree: Tree, directories: list[str]) -> dict[str, str]:
    """By config key."""
    found: dict[str, str] = {}
    for directory in dict.fromkeys([*directories, "", "scripts"]):
        for key, stems in _SCRIPTS.items():
            for stem, (suffix, runner) in ((s, r) for s in stems for r in _RUNNERS.items()):
                if (path := posixpath.join(directory, stem + suffix)) in tree.kinds:
                    found.setdefault(key, f"{runner} {shlex.quote(path)}")
    return found


def needs_tests(guidance: str) -> bool:
    return bool(_NEEDS_TESTS.search(guidance))


def asks_only_for_tests(guidance: str) -> bool:
    rest = re.findall(r"\w+", _NEEDS_TESTS.sub("", guidance).lower())
    is_joined = any(" and " in found.lower() for found in _NEEDS_TESTS.findall(guidance))
    return needs_tests(guidance) and set(rest) <= _COURTESIES and not is_joined


def split_test_request(text: str) -> tuple[str, str]:
    """The request that tests pass, which the checks decide; and the words that judges can check.

    "Make the tests pass, and never change the API" has both.
    """
    if not needs_tests(text):
        return "", text
    clauses = [clause.strip() for clause in _BEFORE_A_RULE.split(text)]
    rules = [clause for clause in clauses if not needs_tests(clause)]
    return " ".join(filter(needs_tests, clauses)), "\n\n".join(filter(None, rules))


def as_config(commands: dict[str, str]) -> str:
    return "\n".join(f"{key}: {json.dumps(command)}" for key, command in commands.items())


def evaluator_hint(options: Options, target: Target, guidance: str, tree: Tree) -> str | None:
    """A notice about unused scripts. Raises if the request cannot be met without one."""
    paths = target.paths
    if options.has_checks or target.kind == "pasted":
        return None
    is_needed = needs_tests(guidance)
    directories = [posixpath.dirname(path) for path in paths]
    found = found_scripts(tree, directories)
    if "evaluator" not in found and (is_needed or not all(map(is_prose, paths))):
        with suppress(Refusal):  # the manifest that cannot be read may be what is to be mended
            found |= next((toolchain.scripts for toolchain in toolchains_of(tree)), {})
    if is_needed:
        raise Refusal(
            "That takes running the tests, and no `evaluator` is configured. Simmer runs only "
            "scripts from `.github/simmer.yml` on the default branch. Add something like this:",
            snippet=as_config({"evaluator": "./your-test-command", **found}) + "\nuntil: pass",
        )
    if not found or options.cases:
        return None
    keys = " and ".join(f"`{line}`" for line in as_config(found).splitlines())
    return f"Nothing was run to check the candidates. To change that, configure {keys}."
