"""The role that upholds or dismisses judges' objections. It has not seen their scores."""

from collections.abc import Sequence

from bot.frozen import Frozen
from bot.markup import one_line
from bot.model.caller import Caller
from bot.model.conversation import BadReply, Conversation
from bot.model.tools import answer_tool
from bot.roles.file_views import room_for, show_change, show_files
from bot.roles.informant import Audience, Informant
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import prompt, section, task
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.view import View


class _Ruling(Frozen):
    number: int
    evidence: str
    is_upheld: bool


class _Rulings(Frozen):
    rulings: tuple[_Ruling, ...]


def upheld(
    caller: Caller,
    run: Run,
    boundary: Boundary,
    candidate: Candidate,
    objections: Sequence[str],
    informants: Sequence[Informant],
) -> list[str]:
    """Those that stand. Without a usable answer, all do."""
    if not objections:
        return []
    numbered, room, before = dict(enumerate(objections, 1)), room_for(caller), run.baseline.files

    def accept(given: _Rulings) -> list[str]:
        if {ruling.number for ruling in given.rulings} != numbered.keys():
            raise BadReply(f"give one ruling on each of the objections 1 to {len(numbered)}")
        return list(dict.fromkeys(numbered[it.number] for it in given.rulings if it.is_upheld))

    message = (
        task(run.brief),
        Audience("reader", informants, room).methods,
        "Before the change:",
        show_files("seed", boundary, before, room // 2),
        "The change:",
        show_change("candidate", boundary, before, candidate.files, room // 2),
        section(
            "The objections:",
            "objections",
            "\n".join(f"{n}. {one_line(text)}" for n, text in numbered.items()),
        ),
    )
    submit = answer_tool("submit_rulings", "Submit your rulings.", _Rulings, accept)
    lookups = lookup_tools(lambda: View(boundary, candidate.files))
    try:
        return Conversation(caller, prompt("arbiter", "material"), submit, lookups).ask(*message)
    except BadReply as error:
        return [*objections, f"no second reader could be had: {error}"]
