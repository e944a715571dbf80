"""The manual's pages and code blocks, and a reader who enters its commands."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.project import simmer
from tests.support.tools import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Those that test_guides.py follows. Any other page is left to test_examples.py.
GUIDES = {name: ROOT / f"docs/guides/{name}.md" for name in ("application", "code", "page")}

NOT_RUN = {
    "pipx install git+https://github.com/": "It needs GitHub and a registry.",
    "gh secret set ": "It needs GitHub.",
    "docker build ": "It needs a Docker engine and a registry.",
    "docker run ": "It needs that image.",
    "make test": "It is what runs this test.",
    "export ANTHROPIC_API_KEY=…": "The stand-in's key is set in its place.",
}


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    kind: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    @property
    def commands(self):
        lines = self.text.splitlines() if self.kind == "sh" else ()
        return [line for line in lines if not line.startswith(tuple(NOT_RUN))]


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(*pages):
    return [
        Block(page, token.map[0] + 1, token.info, token.content)
        for page in pages
        for token in _tokens(page)
        if token.type in ("fence", "code_block")
    ]


def inline_code(*pages):
    parts = (part for page in pages for token in _tokens(page) for part in token.children or ())
    return sorted({part.content for part in parts if part.type == "code_inline"})


def enter(line):
    """Runs a line of an `sh` block, which has to succeed. Returns what it printed."""
    match shlex.split(line, comments=True):
        case ["simmer", *arguments]:
            result = simmer(*arguments)
            assert result.exit_code == 0, f"{line}\n{result.output}"
            return result.stdout
        case ["git", "diff"] | ["echo", *_]:
            line = line.replace("…", os.environ["ANTHROPIC_API_KEY"])
            return subprocess.check_output(["sh", "-c", line], text=True)
    raise AssertionError(f"No test runs `{line}`. Add a way to, or a reason to NOT_RUN.")
