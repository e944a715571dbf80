"""The role that breaks code on purpose, to find out whether added tests would notice."""

from pydantic import Field

from bot.evaluate.syntax import syntax_failure
from bot.frozen import Frozen
from bot.git.files import Files, changed_paths, plain
from bot.model.caller import Caller
from bot.model.conversation import BadReply, Conversation
from bot.model.tools import answer_tool
from bot.roles.file_views import room_for, show_diff, show_files
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import prompt
from bot.target.boundary import Boundary, normalise
from bot.target.protection import is_harness
from bot.target.view import View

FAULTS = 3


class Fault(Frozen):
    old: str = Field(min_length=1)
    new: str
    path: str

    def brought_into(self, view: View) -> dict[str, str]:
        """The file with the fault; or nothing, if the fault has no place in this version."""
        text, old = view.texts([self.path]).get(self.path, ""), plain(self.old)
        return {self.path: text.replace(old, plain(self.new))} if text.count(old) == 1 else {}


class _Faults(Frozen):
    faults: tuple[Fault, ...] = Field(min_length=FAULTS, max_length=FAULTS)


def write_faults(caller: Caller, boundary: Boundary, before: Files, after: Files) -> list[Fault]:
    view, room = View(boundary, after), room_for(caller) // 2

    def accept(given: _Faults) -> list[Fault]:
        for fault in given.faults:
            if is_harness(fault.path) or normalise(fault.path) != fault.path:
                raise BadReply(f"`{fault.path}` is not a path of the program's own code")
            intact, broken = view.texts([fault.path]), fault.brought_into(view)
            if not (broken and changed_paths(intact, broken)):
                raise BadReply(f"{fault.old[:80]!r} must occur once in its file, and be changed")
            if failure := syntax_failure(intact, broken):
                raise BadReply(f"a fault must still parse: {failure}")
        if len(set(given.faults)) < FAULTS:
            raise BadReply("the faults must differ")
        return list(given.faults)

    code = {path: text for path, text in after.items() if not is_harness(path)}
    submit = answer_tool("submit_faults", "Submit three faults.", _Faults, accept)
    lookups = lookup_tools(lambda: view)
    return Conversation(caller, prompt("fault_writer", "material"), submit, lookups).ask(
        show_files("file", boundary, code, room),
        "The change that adds the tests:",
        show_diff(before, after, room),
    )
