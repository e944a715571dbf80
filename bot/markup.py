"""Makes untrusted text stay text: in Markdown, commit messages, prompts and terminals."""

import re
from collections.abc import Sequence
from hashlib import sha256

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_SPACE = re.compile(r"\s+")
_BREAK = re.compile("[\t\n\u2028\u2029]")
_WORD = re.compile(r"[^\s`]+")
# GitHub finds mentions, references and links after it has undone escapes. Only code is exempt.
_LIVE = re.compile(r"@\w|#\d|://|www\.|\bGH-\d", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_ATTRIBUTE = str.maketrans({'"': "&quot;", "<": "&lt;", ">": "&gt;"})
_PUNCTUATION = re.compile(r"[\\*\[\]~$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([-+#=/]|(?<=\d)[.)](?=\s|$))")
FOLD_CHARACTERS = 200  # what a fold and its summary take
_LEAST_SHARE = 500  # characters, under which a part of a text is of no use


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def with_lf(text: str) -> str:
    """Any line end becomes LF, so each redrawing of a progress bar gets a line too."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def one_line(text: str, limit: int = 2000) -> str:
    return _shortened(" ".join(printable(text[: limit * 4]).split()), limit)


def head_and_tail(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head, tail = limit // 3, limit - limit // 3
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[-tail:]}"


def sharing(room: int, texts: dict[str, str]) -> dict[str, str]:
    """As many as can have a useful share. Short ones stay whole, and long ones share the rest."""
    kept = dict(list(texts.items())[: room // _LEAST_SHARE])
    for done, path in enumerate(sorted(kept, key=lambda path: len(kept[path]))):
        kept[path] = head_and_tail(kept[path], room // (len(kept) - done))
        room -= len(kept[path])
    return kept


def joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def code(text: str) -> str:
    line = _spaced_line(text, 2000).strip() or " "
    ticks = "`" * (_longest_backtick_run(line) + 1)
    pad = " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(map(code, names[:most])) + (" and others" if len(names) > most else "")


def fenced(text: str, language: str = "") -> str:
    body = printable(text).removeprefix("\ufeff").removesuffix("\n")
    fence = "`" * max(3, _longest_backtick_run(body) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def inline(text: str, limit: int = 2000) -> str:
    """One line of Markdown that shows `text`, keeps its code spans and does nothing else."""
    parts = _CODE_SPAN.split(_spaced_line(text.strip(), limit).strip())
    shown = [code(part) if index % 2 else _as_prose(part) for index, part in enumerate(parts)]
    # Two code spans that touch would read as one run of backticks.
    joined = "".join(
        f" {part}" if part.startswith("`") and before.endswith("`") else part
        for before, part in zip(["", *shown], shown, strict=False)
    )
    return _BLOCK_START.sub(r"\1\\\2", joined)


def cell(text: str) -> str:
    return inline(text, 200).replace("|", "\\|")


def folded(summary: str, body: str) -> str:
    """`summary` is our own text, and `body` is Markdown that is already safe."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def commit_line(text: str, limit: int) -> str:
    """A line that cannot close an issue, mention anyone or skip CI."""
    line = re.sub(r"[#@*]", "", one_line(text)).replace("[", "(").replace("]", ")")
    line = re.sub(r"(?i)(gh|skip)-+(?=\d|checks)", r"\1 ", line)
    return one_line(re.sub(r":/+|(?i:/(?=(issues|pull)/))", " ", line), limit)


def quoted(kind: str, text: str, label: str = "") -> str:
    """A block for a prompt. The tag carries the text's hash, so the text cannot close it."""
    tag = f"{kind}-{sha256(text.encode(errors='replace')).hexdigest()[:10]}"
    name = f' name="{_spaced_line(label, 500).translate(_ATTRIBUTE)}"' if label else ""
    return f"<{tag}{name}>\n{text}\n</{tag}>"


def _spaced_line(text: str, limit: int) -> str:
    """One line that keeps its spaces as they are, since they may be part of a file's name."""
    line = _SPACE.sub(
        lambda space: " " if _BREAK.search(space[0]) else space[0], printable(text[: limit * 4])
    )
    return _shortened(line, limit)


def _shortened(line: str, limit: int) -> str:
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def _as_prose(text: str) -> str:
    return _WORD.sub(_inert_word, _SPACE.sub(" ", text).replace("`", "'"))


def _inert_word(match: re.Match[str]) -> str:
    word = match[0]
    if _LIVE.search(word):
        return code(word)
    return _PUNCTUATION.sub(r"\\\g<0>", word).translate(_ENTITIES)


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
