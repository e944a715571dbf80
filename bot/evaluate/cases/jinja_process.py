"""A program that renders Jinja templates, and that the kernel ends in time.

Jinja's sandbox bounds neither time nor memory. Each line in and out is JSON: first the templates
and the names that they use, then a case's values and the texts.
"""

import json
import resource
import signal
import sys
from collections.abc import Callable
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

_SECONDS_FOR_ONE = 5
_SECONDS_FOR_ALL = 60
_MEMORY_BYTES = 500_000_000
_MOST_CHARACTERS = 25_000_000


class _Missing(StrictUndefined):
    """A template may test for a value that a case lacks, and may not print it."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


_JINJA = ImmutableSandboxedEnvironment(undefined=_Missing)
_templates: list[Template] = []


def _compile(sources: list[str]) -> list[str]:
    names: set[str] = set()
    for source in sources:
        tree = _JINJA.parse(source)
        if list(meta.find_referenced_templates(tree)):
            raise ValueError("it takes in another template")
        names |= meta.find_undeclared_variables(tree)
        _templates.append(_JINJA.from_string(source))
    return sorted(names)


def _render(values: dict[str, Any]) -> list[str]:
    texts = [template.render(values) for template in _templates]
    if sum(map(len, texts)) > _MOST_CHARACTERS:
        raise ValueError("its text is too long")
    return texts


def _answer(work: Callable[[Any], list[str]], line: str) -> None:
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_ONE)
    answer: list[str] | str
    try:
        answer = work(json.loads(line))
    except TemplateSyntaxError as error:
        answer = f"line {error.lineno}: {error.message}"
    except Exception as error:  # noqa: BLE001 - a template can raise anything; the parent reports it
        answer = str(error) or type(error).__name__
    print(json.dumps(answer), flush=True)


def _main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS_FOR_ALL, _SECONDS_FOR_ALL))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    _answer(_compile, sys.stdin.readline())
    for line in sys.stdin:
        _answer(_render, line)


if __name__ == "__main__":
    _main()
