"""The tools with which a role looks around the repository."""

from collections.abc import Callable

from bot.frozen import Frozen
from bot.markup import quoted
from bot.model.tools import Tool, lookup_tool
from bot.target.view import PAGE_CHARACTERS, View


class _Read(Frozen):
    path: str
    first_line: int = 1
    last_line: int = 0


class _Output(Frozen):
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
                "file",
                view().read_file(asked.path, asked.first_line, asked.last_line or None),
                asked.path,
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


def output_tool(output: Callable[[], str]) -> Tool[str]:
    def read(asked: _Output) -> str:
        skipped = max(asked.first_line - 1, 0)
        rest = "\n".join(output().split("\n")[skipped:])
        page = rest[:PAGE_CHARACTERS]
        if page != rest:
            page += (
                f"\n[cut here; go on with first_line={skipped + max(page.count(chr(10)), 1) + 1}]"
            )
        return quoted("output", page or "(no more)")

    description = "Read all that the checks printed for this version, if it was cut."
    return lookup_tool("read_output", description, _Output, read)
