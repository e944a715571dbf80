"""Files as a role gets them: each once, and a large one as its open sections and its outline."""

from collections.abc import Iterable

from bot.config.schema import Options
from bot.git.diff import unified_hunks
from bot.git.files import Files, changed_paths, lines_of, plain
from bot.git.patch import patch
from bot.markup import head_and_tail, joined, quoted
from bot.model.caller import Caller
from bot.roles.prompt_parts import section
from bot.target.boundary import Boundary
from bot.target.scripts import scripts_of
from bot.target.sections import outline
from bot.target.view import View

INLINE_CHARACTERS = 200_000
WHOLE_FILE_CHARACTERS = 20_000  # past this, a file with open sections is not sent whole
PRELOADED_FILES = 12
PRELOADED_FILE_CHARACTERS = 8_000
PRELOADED_CHARACTERS = 24_000
_OUTLINE_CHARACTERS = 8_000
_LINES_AROUND_A_CHANGE = 40
_LEAST_USEFUL_CHARACTERS = 4_000
_SHARE_OF_THE_CONTEXT = 0.6  # the rest is for the task, the tools and look-ups


def room_for(caller: Caller) -> int:
    return min(INLINE_CHARACTERS, int(caller.context_characters * _SHARE_OF_THE_CONTEXT))


def is_excerpted(boundary: Boundary, path: str) -> bool:
    return path in boundary.sections and len(boundary.original[path]) > WHOLE_FILE_CHARACTERS


def show_files(
    kind: str, boundary: Boundary, files: Files, room: int, briefly: bool = False
) -> str:
    """As many as fit in `room`; the rest are named, for `read_file`.

    `briefly` shows no file whole that has open sections.
    """
    shown, unshown = [], []
    for path, text in boundary.shown(files).items():
        show = _excerpt if briefly and path in boundary.sections else _file
        view = show(kind, boundary, path, plain(text))
        if _size(view) > room and len(files) == 1:
            view = _beginning(kind, path, plain(text), room)
        elif _size(view) > room:
            unshown.append(path)
            continue
        shown.append(view)
        room -= _size(view)
    return joined(
        *shown, section("Not shown here; read them as needed:", "paths", "\n".join(unshown))
    )


def show_change(kind: str, boundary: Boundary, before: Files, after: Files, room: int) -> str:
    """For a role that has `before`: each file's diff, or its new text where that is the shorter."""
    before, after = boundary.shown(before), boundary.shown(after)
    shown, unshown = [], []
    for path in changed_paths(before, after):
        view = quoted(f"{kind}-deleted", "This file is deleted.", path)
        if path in after:
            view = _file(kind, boundary, path, plain(after[path]))
        if path in after and path in before:
            diff = patch({path: plain(before[path])}, {path: plain(after[path])})
            if len(diff) < len(view):
                hunks = diff[diff.find("\n@@") + 1 :] if diff else "Only its line ends differ."
                view = joined(
                    quoted(f"{kind}-diff", hunks, path), _open_lines(boundary, path, after[path])
                )
        if _size(view) > room:
            unshown.append(path)
            text = head_and_tail(plain(after.get(path, "")), max(room, 0) // 4)
            view = quoted(kind, text, path) if room > _LEAST_USEFUL_CHARACTERS else ""
        shown.append(view)
        room -= _size(view)
    more = section(
        "These changed more than is shown; read them before you judge:", "paths", "\n".join(unshown)
    )
    return joined(*shown, more)


def show_diff(before: Files, after: Files, room: int) -> str:
    """For a role that has neither version: each change, amid enough lines to follow it."""
    paths = changed_paths(before, after)
    pairs = tuple((plain(before.get(path, "")), plain(after.get(path, ""))) for path in paths)
    shown, unshown = [], []
    for path, hunks in zip(paths, unified_hunks(pairs, _LINES_AROUND_A_CHANGE), strict=True):
        view = quoted("candidate-diff", hunks or "None of its lines differ.", path)
        if _size(view) > room:
            unshown.append(path)
            view = quoted("candidate-diff", head_and_tail(hunks, max(room, 0) // 2), path)
        shown.append(view)
        room -= _size(view)
    more = section("These changed more than is shown; read them:", "paths", "\n".join(unshown))
    return joined(*shown, more)


def show_outline(path: str, rows: Iterable[str]) -> str:
    text = head_and_tail("\n".join(rows), _OUTLINE_CHARACTERS)
    return quoted("outline", text, path) if text else ""


def _file(kind: str, boundary: Boundary, path: str, text: str) -> str:
    if is_excerpted(boundary, path):
        return _excerpt(kind, boundary, path, text)
    return joined(quoted(kind, text, path), _open_lines(boundary, path, text))


def _excerpt(kind: str, boundary: Boundary, path: str, text: str) -> str:
    lines = lines_of(text)
    return joined(
        "Here are this file's outline, by line, and its open sections. Only those are judged and "
        "edited; the rest can be read where it is needed.",
        _outline(path, text),
        *(
            f"Lines {start + 1}-{end}:\n" + quoted(f"{kind}-part", "".join(lines[start:end]), path)
            for start, end in boundary.open_ranges(path, text)
        ),
    )


def _beginning(kind: str, path: str, text: str, room: int) -> str:
    """Of a lone file that does not fit."""
    headings = _outline(path, text)
    start = text.encode()[: max(room - _size(headings), 0)].decode(errors="ignore")
    start = start.rpartition("\n")[0] or start
    return joined(
        "This file is too long to show whole. Search it and read the rest as needed.",
        headings,
        f"Lines 1-{start.count(chr(10)) + 1}:\n" + quoted(f"{kind}-part", f"{start}\n", path),
    )


def _outline(path: str, text: str) -> str:
    return show_outline(path, (f"{h.line}: {'#' * h.level} {h.title}" for h in outline(path, text)))


def _open_lines(boundary: Boundary, path: str, text: str) -> str:
    if path not in boundary.sections:
        return ""
    lines = lines_of(plain(text))
    ranges = "\n".join(
        f"{start + 1}-{end}, from {lines[start].strip()[:50]!r}"
        + (f" to just before {lines[end].strip()[:50]!r}" if end < len(lines) else " to the end")
        for start, end in boundary.open_ranges(path, text)
        if start < end
    )
    heading = "Only these lines of that file are open. Judge or edit them, and nothing else:"
    return f"{heading}\n{quoted('open-lines', ranges, path)}"


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def show_scripts(options: Options, boundary: Boundary, seed: Files, room: int) -> str:
    """The scripts and the small files around them, so that a judge need not ask for them."""
    view = View(boundary, seed)
    run_files = scripts_of((options.validator, *options.evaluators.values()), options.workspace)
    around = view.paths(options.workspace) if options.workspace else []
    paths = [p for p in dict.fromkeys([*sorted(run_files), *around]) if p not in seed]
    shown, room = [], min(PRELOADED_CHARACTERS, room // 6)
    for path, text in view.texts(paths[:PRELOADED_FILES]).items():
        if len(text) <= min(room, PRELOADED_FILE_CHARACTERS):
            shown.append(quoted("context", text, path))
            room -= len(text)
    return joined(*shown)
