"""The repository as a role may look at it: tracked files, with a candidate laid over them."""

from collections.abc import Iterable

from bot.errors import SimmerError
from bot.git.files import EntryType, Files, NotText, as_text, lines_of, plain
from bot.markup import one_line
from bot.target.boundary import Boundary, is_under, normalise

PAGE_CHARACTERS = 40_000
LISTED_FILES = 300
SEARCHED_FILES = 2_000
SEARCH_HITS = 60


class NotVisible(SimmerError):
    """Worded alike for what is absent and what is hidden, so that neither can be told apart."""


class View:
    def __init__(self, boundary: Boundary, candidate: Files) -> None:
        self._boundary = boundary
        self._candidate = candidate

    def read_file(self, path: str, first_line: int = 1) -> str:
        path = normalise(path)
        texts = self.texts([path])
        if path not in texts:
            raise NotVisible(f"there is no readable text file at `{path}`")
        skipped = max(first_line - 1, 0)
        rest = "".join(lines_of(texts[path])[skipped:])
        if len(rest) <= PAGE_CHARACTERS:
            return rest or "(empty)"
        page = rest[:PAGE_CHARACTERS].rpartition("\n")[0] or rest[:PAGE_CHARACTERS]
        following = skipped + page.count("\n") + 2
        return f"{page}\n[cut here; go on with first_line={following}]"

    def list_files(self, directory: str = ".") -> str:
        return _first(self.paths(directory), LISTED_FILES, "name a narrower directory")

    def search(self, text: str, directory: str = ".") -> str:
        paths = self.paths(directory)
        if len(paths) > SEARCHED_FILES:
            raise NotVisible(f"that is {len(paths):,} files; name a narrower directory")
        needle = text.casefold()
        hits = [
            f"{path}:{number}: {one_line(line, 200)}"
            for path, content in sorted(self.texts(paths).items())
            for number, line in enumerate(lines_of(content), 1)
            if needle in line.casefold()
        ]
        return _first(hits, SEARCH_HITS, "search for something rarer")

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

    def _shows(self, path: str) -> bool:
        return path in self._candidate or (
            self._boundary.tree.kinds.get(path) is EntryType.FILE
            and path.isprintable()
            and path not in self._boundary.original  # the candidate deleted it
            and not self._boundary.protection.hides(path)
        )


def _first(rows: list[str], limit: int, advice: str) -> str:
    more = [f"[{len(rows) - limit:,} more; {advice}]"] if len(rows) > limit else []
    return "\n".join([*rows[:limit], *more]) or "(none)"
