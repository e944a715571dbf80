"""Two versions for a blind reader: what they share once, and each passage that differs as A and B.

Nothing here depends on which version is the newer: they are aligned in the order of their text.
"""

from dataclasses import dataclass
from hashlib import sha256

from bot.git.diff import gaps
from bot.git.files import Files, changed_paths, lines_of, plain
from bot.markup import joined, quoted
from bot.model.conversation import BadReply
from bot.roles.file_views import is_excerpted, show_files, show_outline
from bot.target.boundary import Boundary
from bot.target.sections import outline

_SHORT_CHARACTERS = 1_500  # a file this short reads better whole, twice
_LEAST_SHARED = 0.3
_BRIDGED_CHARACTERS = 120  # less than this between two passages makes them one
_CONTEXT_LINES = 15
_GAP = "[… closed to editing, and the same in both …]\n"


@dataclass(frozen=True)
class BlindView:
    shared: str
    passages: tuple[tuple[str, str | None, str | None], ...]  # a name, and each version's text

    def differences(self, is_swapped: bool) -> str:
        shown = []
        for name, *texts in self.passages:
            for label, text in zip("ab", texts[::-1] if is_swapped else texts, strict=True):
                kind = f"version-{label}" + ("-absent" if text is None else "")
                shown.append(quoted(kind, "There is no such file." if text is None else text, name))
        return joined(*shown)


def blind_view(boundary: Boundary, first: Files, second: Files, room: int) -> BlindView:
    """Raises if the differences do not fit: a gain is confirmed only if all of it was read."""
    first, second = boundary.shown(first), boundary.shown(second)
    differing = changed_paths(first, second)
    for context_lines in (None, _CONTEXT_LINES):
        parts = [_file(boundary, path, first, second, context_lines) for path in differing]
        view = BlindView(
            joined(*(part.shared for part in parts)),
            tuple(passage for part in parts for passage in part.passages),
        )
        if (left := room - len(f"{view.shared}{view.differences(False)}".encode())) >= 0:
            same = {path: text for path, text in first.items() if path not in differing}
            return BlindView(
                joined(show_files("file", boundary, same, left), view.shared), view.passages
            )
    raise BadReply("the change is too large for one reader to read all of it")


def _file(
    boundary: Boundary, path: str, first: Files, second: Files, context_lines: int | None
) -> BlindView:
    if path not in first or path not in second:
        one, other = (plain(files[path]) if path in files else None for files in (first, second))
        return BlindView("", ((path, one, other),))
    one, other, headings = plain(first[path]), plain(second[path]), ""
    is_short = max(len(one), len(other)) < _SHORT_CHARACTERS
    if is_excerpted(boundary, path):
        common = {(h.level, h.title) for h in outline(path, other)}
        rows = (
            f"{'#' * h.level} {h.title}" for h in outline(path, one) if (h.level, h.title) in common
        )
        headings = show_outline(path, rows)
        one, other = (_GAP.join(boundary.in_scope(path, text) or []) for text in (one, other))
    runs = _aligned(*sorted((one, other)))
    shared_size = sum(len(x) for x, y in runs if x == y)
    if is_short or shared_size < _LEAST_SHARED * max(len(one), len(other)):
        return BlindView(headings, ((path, one, other),))
    tag = sha256("".join(sorted((one, other))).encode()).hexdigest()[:6]
    text: list[str] = []
    passages: list[tuple[str, str | None, str | None]] = []
    for x, y in runs if one <= other else [(y, x) for x, y in runs]:
        if x == y:
            text.append(_shortened(x, context_lines))
        else:
            passages.append((name := f"passage {tag}-{len(passages) + 1}", x, y))
            text.append(f"[[{name}]]\n")
    return BlindView(joined(headings, quoted("shared", "".join(text), path)), tuple(passages))


def _aligned(one: str, other: str) -> list[tuple[str, str]]:
    """Both texts in step, as runs of lines that are the same in both or that differ."""
    a, b = lines_of(one), lines_of(other)
    spans: list[tuple[int, int, int, int]] = []
    for gap in gaps(a, b):
        start_a, start_b = gap.old.start, gap.new.start
        if spans and sum(map(len, a[spans[-1][1] : start_a])) < _BRIDGED_CHARACTERS:
            start_a, _, start_b, _ = spans.pop()
        spans.append((start_a, gap.old.stop, start_b, gap.new.stop))
    runs, at = [], 0
    for start_a, end_a, start_b, end_b in spans:
        same = "".join(a[at:start_a])
        runs += [(same, same), ("".join(a[start_a:end_a]), "".join(b[start_b:end_b]))]
        at = end_a
    return [*runs, ("".join(a[at:]),) * 2]


def _shortened(text: str, context_lines: int | None) -> str:
    lines = lines_of(text)
    if context_lines is None or len(lines) <= 2 * context_lines:
        return text
    return "".join([*lines[:context_lines], "[… the same in both …]\n", *lines[-context_lines:]])
