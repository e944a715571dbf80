"""What a comment asks of a new run."""

from dataclasses import dataclass

from bot.pulls.parse.command_line import Addressed, Fence
from bot.pulls.parse.keys import Keys, checked_keys, take_keys
from bot.pulls.parse.names import Named
from bot.pulls.parse.phrase import read_phrase


@dataclass(frozen=True)
class RunOrder:
    keys: Keys
    line: str  # paths or a profile, then guidance; only the repository can tell which is which
    guidance: str
    fence: Fence | None = None
    is_new: bool = False
    names: Named | None = None  # known already, when `more` has to start afresh
    inherited: str = ""  # the guidance of the run that it starts afresh from


def read_order(addressed: Addressed) -> RunOrder:
    phrase = read_phrase(addressed)
    is_new = phrase.verb == "new" and not phrase.has_opening
    values, line, guidance = take_keys(phrase.after_verb if is_new else addressed)
    return RunOrder(checked_keys(values), line, guidance, addressed.fence, is_new)
