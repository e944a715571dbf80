"""The tools with which a role looks around the repository."""

from collections.abc import Callable

from bot.frozen import Frozen
from bot.markup import quoted
from bot.model.tools import Tool, string
from bot.model.transport import Json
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

    def read_file(arguments: Json) -> str:
        asked = _Read.model_validate(arguments)
        return quoted("file", view().read_file(asked.path, asked.first_line), asked.path)

    def list_files(arguments: Json) -> str:
        return quoted("paths", view().list_files(_List.model_validate(arguments).directory))

    def search(arguments: Json) -> str:
        asked = _Search.model_validate(arguments)
        return quoted("matches", view().search(asked.text, asked.directory))

    return [
        Tool(
            "read_file",
            "Read a text file, by its path from the repository's root.",
            _arguments(["path"], path=string(), first_line={"type": "integer"}),
            read_file,
        ),
        Tool(
            "list_files",
            "List the files under a directory.",
            _arguments([], directory=string()),
            list_files,
        ),
        Tool(
            "search",
            "Find the lines that contain a literal text, in any letter case.",
            _arguments(["text"], text=string(), directory=string()),
            search,
        ),
    ]


def _arguments(required: list[str], **properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": required}
