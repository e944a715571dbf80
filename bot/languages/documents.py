"""The files that reading is enough for. A suffix that nobody has listed may be that of code."""

import re
from pathlib import PurePosixPath

_PROSE = """
    .md .markdown .mdown .mdwn .mkd .mkdn .mdc .txt .text .rst .rest .adoc .asciidoc .asc .org .tex
    .ltx .bib .typ .mediawiki .wiki .creole .textile .rdoc .pod .man .1 .2 .3 .4 .5 .6 .7 .8 .eml
    .srt .vtt .po .pot .xlf .xliff .strings .resx .arb .ftl .mmd .puml .dot .prompt .prompty .poml
    """
_SETTINGS_AND_DATA = """
    .ini .cfg .conf .env .example .properties .plist .cff .lock .xml .xsd .csv .tsv .jsonl .ndjson
    .jsonc .json5 .css .scss .sass .less .proto .graphql
    """
_TEMPLATES = """
    .html .htm .xhtml .svg .mdx .j2 .jinja .jinja2 .njk .liquid .twig .hbs .mustache .erb .ejs .tmpl
    .tpl .template .mjml .rmd .qmd
    """
# A piece that is never closed runs to the end, so no text is read twice.
_CODE = re.compile(
    r"""<script\b.*?(?:</script|\Z) | \{\{.*?(?:\}\}|\Z) | \{%.*?(?:%\}|\Z) | <%.*?(?:%>|\Z)
    | \son[a-z]{3,30}=(?:"[^"]*+|'[^']*+|[^\s>]++) | javascript:[^">]*+
    | (?-i:^(?:import|export))\ .*?(?:\n\n|\Z) | ^```\{.*?(?:^```|\Z)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def code_in_document(path: str, text: str) -> list[str]:
    """For a file in no language that is known: the pieces that may run, which may be all of it."""
    name = PurePosixPath(path.lower())
    if name.suffix in _TEMPLATES.split():
        return _CODE.findall(text)
    if not name.suffix:
        return [text] if name.name.endswith("file") else []  # as a Jenkinsfile does
    return [] if name.suffix in (*_PROSE.split(), *_SETTINGS_AND_DATA.split()) else [text]
