"""The ways in which a prompt marks where a case's values go."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from string import Formatter

_NAME = r"[^\W\d]\w*+(?:\.\w++)*+"
_JINJA_TAG = re.compile(r"\{%[-+]?\s*+[a-z]|\{#[-\s]")
_JINJA_EXPRESSION = re.compile(
    r"""\{\{(?:-\s|\s*+(?:\(\w|(?:[\w.]++|"[^"{\n]*+"|'[^'{\n]*+')\s*+"""
    r"(?:[|\[(~*+]|-\}\}|(?:if|or)\s)))"
)
# Of Handlebars, Mustache, Dotprompt, Go, Semantic Kernel and ERB, and Python's formats.
_FOREIGN = re.compile(r"\{\{[-~]? *+(?:[#/^$.&]|> *+)[^\W\d]\w*+|\{\{role |<%=")
_FORMATTED = re.compile(r"(?<!\{)\{(\w++)(?:![rsa]|:[.,<>^\d]|\[\w)[^{}\n]{0,20}\}")


@dataclass(frozen=True)
class PlaceholderStyle:
    pattern: re.Pattern[str]  # its last group is a name, and with none it is an escape
    example: str

    def names(self, text: str) -> frozenset[str]:
        return frozenset(map(_name, self.pattern.finditer(text))) - {""}

    def fill(self, text: str, variables: Mapping[str, str]) -> str:
        """In one pass, so that braces inside a value stay text."""

        def value(found: re.Match[str]) -> str:
            return variables.get(name, found[0]) if (name := _name(found)) else found[0][0]

        return self.pattern.sub(value, text)

    def written(self, name: str) -> str:
        return self.example.replace("name", name)


DOUBLED = PlaceholderStyle(re.compile(r"\{\{ *([^\W\d][\w.-]*(?: [\w.-]+)*) *\}\}"), "{{name}}")
FORMAT = PlaceholderStyle(re.compile(rf"\{{\{{|\}}\}}|\{{({_NAME})\}}"), "{name}")
SINGLE = PlaceholderStyle(re.compile(rf"\{{({_NAME})\}}"), "{name}")
DOLLAR = PlaceholderStyle(re.compile(rf"\$\{{({_NAME})\}}|\$([^\W\d]\w*+)"), "${name}")
_BARE_SINGLE = PlaceholderStyle(re.compile(rf"(?<![${{])\{{({_NAME})\}}"), "{name}")


def _name(found: re.Match[str]) -> str:
    return found[found.lastindex].casefold() if found.lastindex else ""


def root(name: str) -> str:
    """The column that `user.name` reads."""
    return name.partition(".")[0]


def among(names: Collection[str], columns: Collection[str]) -> frozenset[str]:
    return frozenset(name for name in names if name in columns or root(name) in columns)


def syntax_of(texts: Collection[str], columns: Collection[str]) -> PlaceholderStyle | None:
    """None for Jinja. Single braces and dollars are common in prose, so they need a column."""
    whole = "\n".join(texts)
    if _JINJA_TAG.search(whole):
        return None
    if not among(DOUBLED.names(whole), columns):
        if among(_BARE_SINGLE.names(whole), columns):
            return FORMAT if all(map(_is_format_string, texts)) else SINGLE
        if among(DOLLAR.names(whole), columns):
            return DOLLAR
    return None if _JINJA_EXPRESSION.search(whole) else DOUBLED


def unfillable(text: str, columns: Collection[str]) -> str:
    """The first piece of a template language that Simmer does not render, or nothing."""
    if found := _FOREIGN.search(text):
        return found[0]
    return next((it[0] for it in _FORMATTED.finditer(text) if it[1].casefold() in columns), "")


def _is_format_string(text: str) -> bool:
    """Whether Python's `str.format` could fill it by names, and would halve its double braces."""
    try:
        fields = [it[1:] for it in Formatter().parse(text) if it[1] is not None]
    except ValueError:
        return False
    return all(re.fullmatch(_NAME, name or "") and not any(rest) for name, *rest in fields)
