"""A request, taken apart. The stand-in knows only what a model would be sent."""

import re
from dataclasses import dataclass
from typing import Any

from bot.cached import cached_property
from bot.git.files import lines_of
from bot.model.messages import Json

_QUOTED = re.compile(r'<(([a-z-]+)-[0-9a-f]{10})(?: name="([^"]*)")?>\n(.*?)\n</\1>', re.DOTALL)
_UNREAD = "The stand-in cannot read an instruction, and takes it as met."
_NOTHING: Json = (
    {"meets_contract": True}
    | {name: [] for name in ("defects", "threads_addressed", "delete", "questions", "other_drafts")}
    | dict.fromkeys(("games_a_check", "contract_failure", "measurement", "config", "untried"), "")
    | dict.fromkeys(("why", "key_change", "wrong_test"), "")
)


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

    def completed(self, answer: Json) -> Json:
        """A stand-in's answer, with nothing to say in the fields that it left out."""
        count = len(re.findall(r"(?m)^\d+\. ", self.first("instructions")))
        met = [{"number": n, "evidence": _UNREAD, "met": True} for n in range(1, count + 1)]
        schema = self.request["tools"][-1]["input_schema"]
        return dict(_completed(answer, schema, _NOTHING | {"instructions": met}))

    def first(self, kind: str) -> str:
        return next((quote.text for quote in self.quotes if quote.kind == kind), "")

    def files(self, *kinds: str) -> dict[str, str]:
        """Later kinds are laid over earlier ones. The lines that were not shown are blank."""
        files: dict[str, str] = {}
        for kind in kinds:
            parts: dict[str, list[str]] = {}
            for quote in self.quotes:
                if quote.kind == kind and not quote.name.startswith("passage "):
                    files[quote.name] = quote.text
                elif quote.kind == "shared" and kind.startswith("version-"):
                    files[quote.name] = self._with_passages(quote.text, kind)
                elif quote.kind == f"{kind}-diff":
                    files[quote.name] = _patched(files.get(quote.name, ""), quote.text)
                elif quote.kind == f"{kind}-deleted":
                    files.pop(quote.name, None)
                elif quote.kind == f"{kind}-part":
                    lines = parts.setdefault(quote.name, [])
                    lines += ["\n"] * (_ranges(quote.lead_in)[0][0] - len(lines))
                    lines += lines_of(quote.text)
            files |= {path: "".join(lines) for path, lines in parts.items()}
        return files

    def open_parts(self, *kinds: str) -> dict[str, list[str]]:
        """Each file's open sections, or all of it where it has none."""
        ranges: dict[str, list[tuple[int, int]]] = {}
        for before, quote in zip([None, *self.quotes], self.quotes, strict=False):
            if quote.kind == "open-lines":
                ranges[quote.name] = _ranges(quote.text)
            elif quote.kind.endswith("-part"):
                is_next = before and (before.kind, before.name) == (quote.kind, quote.name)
                ranges[quote.name] = (ranges[quote.name] if is_next else []) + _ranges(
                    quote.lead_in
                )
        return {
            path: [
                "".join(lines_of(text)[start:end]) for start, end in ranges.get(path, [(0, None)])
            ]
            for path, text in self.files(*kinds).items()
        }

    def _with_passages(self, shared: str, kind: str) -> str:
        passages = {quote.name: quote.text for quote in self.quotes if quote.kind == kind}
        return re.sub(r"\[\[(passage \S+)\]\]\n", lambda mark: passages[mark[1]], shared)


def blocks_of(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _completed(given: Any, schema: Json, fills: Json) -> Any:
    if isinstance(given, list) and "items" in schema:
        return [_completed(item, schema["items"], fills) for item in given]
    if not isinstance(given, dict):
        return given
    fields = schema.get("properties", {})
    whole = {name: fills[name] for name in fields if name in fills} | given
    return {name: _completed(value, fields.get(name, {}), fills) for name, value in whole.items()}


def _ranges(text: str) -> list[tuple[int, int]]:
    return [
        (int(first) - 1, int(last))
        for first, last in re.findall(r"(?m)^(?:Lines )?(\d+)-(\d+)", text)
    ]


def _patched(text: str, diff: str) -> str:
    old, new, at = lines_of(text), [], 0
    for row in lines_of(re.sub(r"\n\\ No newline at end of file", "\0", diff)):
        if hunk := re.match(r"@@ -(\d+)(,0)?", row):
            start = int(hunk[1]) - (not hunk[2])
            new += old[at:start] + ["\n"] * (start - max(len(old), at))
            at = start
            continue
        at += row[0] != "+"
        new += [row[1:].replace("\0\n", "")] * (row[0] != "-")
    return "".join(new + old[at:])
