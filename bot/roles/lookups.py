"""The tools with which a role looks around the repository."""

from collections.abc import Callable

from bot.frozen import Frozen
from bot.markup import quoted
from bot.model.tools import Tool, lookup_tool
from bot.target.view import View


class _Read(Frozen):
    path: str
    first_line: int = 1


class _List(Frozen):
    directory: str = "."


class _Search(_List):
    text: str


def lookup_tools(view: Callable[[], View]) -> list[Tool[str]]:
    """`view` is called for each look-up, because a repair moves the candidate under it."""
    return [
        lookup_tool(
            "read_file",
            "Read a text file, by its path from the repository's root.",
            _Read,
            lambda asked: quoted(
                "file", view().read_file(asked.path, asked.first_line), asked.path
            ),
        ),
        lookup_tool(
            "list_files",
            "List the files under a directory.",
            _List,
            lambda asked: quoted("paths", view().list_files(asked.directory)),
        ),
        lookup_tool(
            "search",
            "Find the lines that contain a literal text, in any letter case.",
            _Search,
            lambda asked: quoted("matches", view().search(asked.text, asked.directory)),
        ),
    ]
