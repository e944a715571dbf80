"""Applies a model's edits so that the lines it left alone keep their bytes."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence

from bot import limits
from bot.errors import SimmerError
from bot.frozen import Frozen
from bot.git.diff import gaps, unchanged
from bot.git.files import Files, lines_of, plain
from bot.target import promptfoo_prompts
from bot.target.boundary import Boundary, normalise

# What a model tends to type for a character that it was shown. Each stays one character.
_PLAIN_FORMS = str.maketrans("‘’“”\u00a0\u202f", "''\"\"  ")
_TOKEN = re.compile(r"\w++(?:['‘’]\w++)*+|\W")


class BadEdit(SimmerError):
    """The message tells the model how to correct it."""


class Edit(Frozen):
    path: str = ""  # needed only where there is a choice
    old: str
    new: str


def apply_edits(
    files: Files, edits: Sequence[Edit], deletions: Sequence[str], boundary: Boundary
) -> Files:
    """All of the edits or, by raising, none."""
    whole, files = files, boundary.shown(files)
    drafts: dict[str, str] = {}
    for edit in edits:
        if not (named := edit.path or boundary.only_path):
            raise BadEdit("each edit needs the `path` of its file")
        path = normalise(named)
        boundary.check_write(path)
        if path not in drafts and path in files:
            drafts[path] = plain(files[path])
        drafts[path] = _edited(path, drafts.get(path), plain(edit.old), plain(edit.new))
    result = dict(files)
    for path, draft in drafts.items():
        if "\0" in draft or _size(draft, path) > limits.FILE_BYTES:
            raise BadEdit(f"`{path}` must be text of at most {limits.FILE_BYTES:,} bytes")
        result[path] = _in_the_style_of(files.get(path, ""), draft)
    for path in map(normalise, deletions):
        boundary.check_delete(path)
        if result.pop(path, None) is None:
            raise BadEdit(f"`{path}` cannot be deleted: it does not exist")
    edited = promptfoo_prompts.restored(result, whole, boundary.protection.promptfoo)
    boundary.check_whole(edited)
    return edited


def _edited(path: str, text: str | None, old: str, new: str) -> str:
    if not old:
        if not text or not new:
            return new
        return new.removesuffix("\n") + ("\n" if text.endswith("\n") else "")
    if text is None:
        raise BadEdit(f"`{path}` does not exist; to create it, leave `old` empty")
    # A model may copy the line breaks that set the file apart in its prompt.
    if old.startswith("\n") and old not in text and old in f"\n{text}":
        return _edited(path, f"\n{text}", old, new).removeprefix("\n")
    searched, wanted = text, old
    if old not in text:
        searched, wanted = text.translate(_PLAIN_FORMS), old.translate(_PLAIN_FORMS)
    start = searched.find(wanted)
    if start < 0:
        raise BadEdit(f"`old` was not found in `{path}`; copy it exactly. It began {old[:80]!r}")
    if searched.find(wanted, start + 1) >= 0:
        raise BadEdit(f"`old` occurs more than once in `{path}`; add context to {old[:80]!r}")
    end = start + len(old)
    return text[:start] + _with_typography_of(text[start:end], old, new) + text[end:]


def _with_typography_of(found: str, old: str, new: str) -> str:
    """`new`, with the file's own quotes and spaces wherever it only repeats `old`."""
    if found == old:
        return new
    in_file, before, after = map(_TOKEN.findall, (found, old, new))
    # A quotation mark outlasts the words that it stood by. A no-break space does not.
    kept = unchanged(before, after)
    kept |= {n: source for n, source in _moved(before, after).items() if not after[n].isspace()}
    return "".join(in_file[kept[n]] if n in kept else token for n, token in enumerate(after))


def _moved(before: list[str], after: list[str]) -> dict[int, int]:
    """The positions of added items that equal a removed one, each with that one's position."""
    found = gaps(before, after)
    removed: defaultdict[str, deque[int]] = defaultdict(deque)
    for old in (n for gap in found for n in gap.old):
        removed[before[old]].append(old)
    added = (n for gap in found for n in gap.new)
    return {n: removed[after[n]].popleft() for n in added if removed[after[n]]}


def _size(text: str, path: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise BadEdit(f"the new text of `{path}` is not valid Unicode") from error


def _in_the_style_of(original: str, draft: str) -> str:
    mark = "\ufeff" if original.startswith("\ufeff") else ""
    crlf = original.count("\r\n")
    lf = original.count("\n") - crlf
    styled = draft.replace("\n", "\r\n") if crlf > lf else draft
    if not (crlf and lf):
        return mark + styled
    # Mixed line ends: each line gets back its own, and only added lines get the commoner one.
    lines, before = lines_of(styled), lines_of(original.removeprefix(mark))
    was, bare = lines_of(plain(original)), lines_of(draft)
    replaced = {n: old for gap in gaps(was, bare) for n, old in zip(gap.new, gap.old, strict=False)}
    for n, old in (replaced | _moved(was, bare) | unchanged(was, bare)).items():
        if before[old].endswith("\n"):
            lines[n] = bare[n].replace("\n", "\r\n") if before[old].endswith("\r\n") else bare[n]
    return mark + "".join(lines)
