"""The commands that a project's own CI runs, as far as they can be run anywhere else."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from bot.git.files import Tree
from bot.languages.language import text_of

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_TRIGGERS = ("pull_request", "push", "workflow_call")
_DEPENDS_ON_ITS_PLACE = re.compile(r"(?:cd|pushd|if|for|while|case)\b|.*<<")
_NOT_PLAIN = re.compile(r"[$|<>;&`]")
_IS_NO_CHECK = re.compile(r"--(?:fix|write|exit-zero|watch|install-types)\b")
_FOR_GITHUB = re.compile(r" --(?:output-)?format[= ]github\b")


def ci_commands(tree: Tree) -> list[str]:
    """Those that run at the root, must pass, and use no variable, pipe or redirection."""
    lines = (line for script in ci_scripts(tree) for line in _lines(script))
    plain = (_FOR_GITHUB.sub("", line) for line in lines if not _NOT_PLAIN.search(line))
    return list(dict.fromkeys(line for line in plain if not _IS_NO_CHECK.search(line)))


def ci_scripts(tree: Tree) -> Iterator[str]:
    for path in sorted(filter(_WORKFLOW.fullmatch, tree.kinds)):
        try:
            workflow = yaml.load(text_of(tree, path), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            continue  # GitHub runs nothing from it either
        triggers = _at(workflow, "on") or ()
        jobs = _at(workflow, "jobs")
        if isinstance(jobs, dict) and any(it in triggers for it in _TRIGGERS):
            yield from (it for job in jobs.values() for it in _scripts_of(job, workflow))


def _scripts_of(job: Any, workflow: Any) -> Iterator[str]:
    for step in _at(job, "steps") or ():
        defaults = (_at(it, "defaults", "run", "working-directory") for it in (job, workflow))
        is_elsewhere = _at(step, "working-directory") or any(defaults)
        may_fail = any(_at(it, "continue-on-error") == "true" for it in (step, job))
        if isinstance(script := _at(step, "run"), str) and not (is_elsewhere or may_fail):
            yield script


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _lines(script: str) -> Iterator[str]:
    for line in re.split(r"\n|&&", script.replace("\\\n", " ")):
        if _DEPENDS_ON_ITS_PLACE.match(line := " ".join(line.partition(" #")[0].split())):
            return
        yield line


def named_checks(commands: list[str], checkers: Mapping[str, str]) -> dict[str, str]:
    """`checkers` gives a name for each pattern. A name that is taken gets a number."""
    found: dict[str, str] = {}
    for line in dict.fromkeys(commands):
        if name := next((it for start, it in checkers.items() if re.match(start, line)), None):
            uses = sum(taken.split()[0] == name for taken in found)
            found[f"{name} {uses + 1}" if uses else name] = line
    return found
