"""Pages and templates: prose, with pieces of code in it."""

import re

_SUFFIXES = """
    .html .htm .xhtml .svg .mdx .j2 .jinja .jinja2 .njk .liquid .twig .hbs .mustache .erb .ejs .tmpl
    """
# A piece that is never closed runs to the end, so no text is read twice.
_CODE = re.compile(
    r"""<script\b.*?(?:</script|\Z) | \{\{.*?(?:\}\}|\Z) | \{%.*?(?:%\}|\Z) | <%.*?(?:%>|\Z)
    | \son[a-z]{3,30}=(?:"[^"]*+|'[^']*+|[^\s>]++) | javascript:[^">]*+
    | (?-i:^(?:import|export))\ .*?(?:\n\n|\Z)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def code_in_template(path: str, text: str) -> list[str]:
    return _CODE.findall(text) if path.lower().endswith(tuple(_SUFFIXES.split())) else []
