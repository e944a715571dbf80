"""The repository as a role may look at it: tracked files, with a candidate laid over them."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from bot.errors import SimmerError
from bot.git.files import EntryType, Files, NotText, as_text, lines_of, plain
from bot.markup import one_line
from bot.target.boundary import Boundary, is_under, normalise

PAGE_CHARACTERS = 40_000
LISTED_FILES = 300
SEARCHED_FILES = 2_000
SEARCH_HITS = 60
FILES_READ_AT_ONCE = 32  # with the limit on a file's size, this bounds a search's memory


class NotVisible(SimmerError):
    """Worded alike for what is absent and what is hidden, so that neither can be told apart."""


class View:
    def __init__(self, boundary: Boundary, candidate: Files, hidden: Collection[str] = ()) -> None:
        """`hidden` are further paths that this view treats as absent."""
        self._boundary = boundary
        self._candidate = boundary.shown(candidate)
        self._hidden = frozenset(hidden)

    def read_file(self, path: str, first_line: int = 1, last_line: int | None = None) -> str:
        """Lines are counted from one, and `last_line` is included."""
        path = normalise(path)
        texts = self.texts([path])
        if path not in texts:
            raise NotVisible(f"there is no readable text file at `{path}`")
        lines, skipped = lines_of(texts[path]), max(first_line - 1, 0)
        rest = "".join(lines[skipped : None if last_line is None else max(last_line, 0)])
        if not rest:
            return f"(no such lines; the file has {len(lines):,})" if lines else "(empty)"
        if len(rest) <= PAGE_CHARACTERS:
            return rest
        page = rest[:PAGE_CHARACTERS].rpartition("\n")[0] or rest[:PAGE_CHARACTERS]
        following = skipped + page.count("\n") + 2
        return f"{page}\n[cut here; go on with first_line={following}]"

    def list_files(self, directory: str = ".") -> str:
        paths = self.paths(directory)
        rest = len(paths) - LISTED_FILES
        more = [f"[{rest:,} more; name a narrower directory]"] if rest > 0 else []
        return "\n".join([*paths[:LISTED_FILES], *more]) or "(none)"

    def search(self, text: str, directory: str = ".") -> str:
        paths = self.paths(directory)
        if len(paths) > SEARCHED_FILES:
            raise NotVisible(f"that is {len(paths):,} files; name a narrower directory")
        hits = list(islice(self._hits(text.casefold(), paths), SEARCH_HITS + 1))
        if len(hits) > SEARCH_HITS:
            hits[-1] = "[there are more; search for something rarer]"
        return "\n".join(hits) or "(none)"

    def paths(self, directory: str = ".") -> list[str]:
        directory = "." if directory in ("", ".", "./", "/") else normalise(directory)
        known = {*self._boundary.tree.kinds, *self._candidate}
        inside = (path for path in known if path == directory or is_under(path, directory))
        return sorted(filter(self._shows, inside))

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Those of `paths` that are visible text files."""
        shown = list(filter(self._shows, paths))
        texts = {path: self._candidate[path] for path in shown if path in self._candidate}
        for path, data in self._boundary.tree.read(p for p in shown if p not in texts).items():
            try:
                texts[path] = as_text(path, data)
            except NotText:
                continue  # to a role, a binary file is the same as none
        return {path: plain(text) for path, text in texts.items()}

    def _hits(self, needle: str, paths: list[str]) -> Iterator[str]:
        self._boundary.tree.prefetch(paths)
        for start in range(0, len(paths), FILES_READ_AT_ONCE):
            for path, text in sorted(self.texts(paths[start : start + FILES_READ_AT_ONCE]).items()):
                if needle in text.casefold():
                    for number, line in enumerate(lines_of(text), 1):
                        if needle in line.casefold():
                            yield f"{path}:{number}: {one_line(line, 200)}"

    def _shows(self, path: str) -> bool:
        if path in self._hidden:
            return False
        return path in self._candidate or (
            self._boundary.tree.kinds.get(path) is EntryType.FILE
            and path.isprintable()
            and path not in self._boundary.original  # the candidate deleted it
            and not self._boundary.protection.hides(path)
        )
