"""The `{{name}}` placeholders of a prompt, and what is sent for a case."""

import re
from collections.abc import Iterable, Mapping

from bot.evaluate.cases.case import Case, CaseError
from bot.markup import code

_PLACEHOLDER = re.compile(r"\{\{ *([^\W\d][\w.-]*(?: [\w.-]+)*) *\}\}")
FILTER = re.compile(r"\{\{ *\w+ *\|[^{}\n]{0,80}\}\}")


def placeholders(text: str) -> frozenset[str]:
    return frozenset(name.casefold() for name in _PLACEHOLDER.findall(text))


def fill(text: str, variables: Mapping[str, str]) -> str:
    """In one pass, so that braces inside a value stay text."""
    return _PLACEHOLDER.sub(lambda found: variables.get(found[1].casefold(), found[0]), text)


def system_and_message(prompt: str, case: Case) -> tuple[str, str]:
    names = placeholders(prompt)
    if missing := (names or {"input"}) - case.variables.keys():
        raise CaseError(f"The case has no {code(min(missing))}.")
    return ("", fill(prompt, case.variables)) if names else (prompt, case.variables["input"])


def placeholder_failure(seed_prompt: str, new_prompt: str) -> str:
    """Why the edited prompt cannot be filled as the seed was, or nothing."""
    before, after = placeholders(seed_prompt), placeholders(new_prompt)
    problems = []
    if before - after:
        problems.append(f"The prompt must keep {_listed(before - after)}.")
    if after - before:
        problems.append(f"The prompt must not add {_listed(after - before)}: nothing fills it.")
    return " ".join(problems)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(code("{{" + name + "}}") for name in sorted(names))
