"""Renders Jinja in a `BoundedProcess`, since Jinja's sandbox bounds neither time nor memory."""

from functools import cache
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MOST_CHARACTERS = 25_000_000


class _Missing(StrictUndefined):
    """A template may test for a value that a case lacks, and may not print it."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


_JINJA = ImmutableSandboxedEnvironment(undefined=_Missing)
_template = cache(_JINJA.from_string)


def names_in(sources: list[str]) -> list[str]:
    try:
        list(map(_template, sources))
    except TemplateSyntaxError as error:
        raise ValueError(f"line {error.lineno}: {error.message}") from error
    trees = list(map(_JINJA.parse, sources))
    if any(list(meta.find_referenced_templates(tree)) for tree in trees):
        raise ValueError("it takes in another template")
    return sorted({name for tree in trees for name in meta.find_undeclared_variables(tree)})


def render(sources: list[str], values: dict[str, Any]) -> list[str]:
    texts = [_template(source).render(values) for source in sources]
    if sum(map(len, texts)) > _MOST_CHARACTERS:
        raise ValueError("its text is too long")
    return texts
