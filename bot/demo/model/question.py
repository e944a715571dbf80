"""A request, taken apart. The stand-in knows only what a model would be sent."""

import re
from dataclasses import dataclass
from functools import cached_property

from bot.demo.model.rules import blocks_of
from bot.model.transport import Json

_QUOTED = re.compile(r'<(([a-z-]+)-[0-9a-f]{10})(?: name="([^"]*)")?>\n(.*?)\n</\1>', re.DOTALL)


@dataclass(frozen=True)
class Quote:
    kind: str
    name: str
    text: str
    lead_in: str  # the line before it


@dataclass(frozen=True)
class Question:
    request: Json

    @property
    def tool(self) -> str:
        """The one that it has to be answered with."""
        return str(self.request["tools"][-1]["name"]) if "tools" in self.request else ""

    @property
    def fields(self) -> Json:
        return dict(self.request["tools"][-1]["input_schema"]["properties"])

    @cached_property
    def text(self) -> str:
        asked = (message for message in self.request["messages"] if message["role"] == "user")
        return "\n\n".join(b.get("text") or b["content"] for m in asked for b in blocks_of(m))

    @cached_property
    def quotes(self) -> list[Quote]:
        def line_before(position: int) -> str:
            return self.text[self.text.rfind("\n", 0, max(position - 1, 0)) + 1 : position]

        found = _QUOTED.finditer(self.text)
        return [Quote(m[2], m[3] or "", m[4], line_before(m.start())) for m in found]

    def first(self, kind: str) -> str:
        return next((quote.text for quote in self.quotes if quote.kind == kind), "")

    def files(self, *kinds: str) -> dict[str, str]:
        """Later kinds are laid over earlier ones."""
        files: dict[str, str] = {}
        for kind in kinds:
            files |= {quote.name: quote.text for quote in self.quotes if quote.kind == kind}
            gone = {quote.name for quote in self.quotes if quote.kind == f"{kind}-deleted"}
            files = {path: text for path, text in files.items() if path not in gone}
        return files

    def open_parts(self, *kinds: str) -> dict[str, list[str]]:
        """Each file's open sections, or all of it where it has none."""
        parts = {path: [text] for path, text in self.files(*kinds).items()}
        for kind in kinds:
            owner, sections = None, list[str]()
            for quote in self.quotes:
                if quote.kind != "open-section":
                    owner, sections = quote.name if quote.kind == kind else None, []
                elif owner in parts:
                    sections.append(quote.text)
                    parts[owner] = sections
        return parts
