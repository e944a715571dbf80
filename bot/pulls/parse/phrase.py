"""A command line as a verb and the words after it."""

import re
from dataclasses import dataclass, replace

from bot.errors import Refusal
from bot.pulls.parse.command_line import Addressed

FILLER = {"please", "now", "it", "this", "that", "the", "run", "thanks", "iteration", "rounds"}

_OPENING = re.compile(r"^(?:please,? )?(?:(\d+) more(?: rounds?| iterations?|$))?", re.IGNORECASE)
_SPELLINGS = {"--help": "help", "-h": "help", "?": "help", "why?": "why"}
_FORCE = {"force=true": True, "force=yes": True, "force=false": False, "force=no": False}


@dataclass(frozen=True)
class Phrase:
    whole: Addressed
    verb: str
    mark: str  # the punctuation right after the verb
    rest: str
    has_opening: bool  # such as "please", which makes guidance the likelier reading

    @property
    def words(self) -> list[str]:
        """Those after the verb that say something, in lower case."""
        tokens = (token.rstrip("=./-") for token in re.findall(r"[\w=./-]+", self.rest.lower()))
        return [token for token in tokens if token and token not in FILLER]

    @property
    def is_forced(self) -> bool:
        return any(_FORCE.get(word) for word in self.words)

    @property
    def without_force(self) -> str:
        return " ".join(word for word in self.words if word not in _FORCE)

    @property
    def after_verb(self) -> Addressed:
        return replace(self.whole, line=self.rest)

    @property
    def is_guidance(self) -> bool:
        """ "please stop using jargon" is, where "stop using jargon" is too close to call."""
        return self.has_opening and len(self.words) >= 2

    def unexpected(self, takes: str) -> Refusal:
        return Refusal(
            f"`/simmer {self.verb}` takes {takes} after it. If you meant these words as guidance, "
            "put them on the line below `/simmer`."
        )


def read_phrase(addressed: Addressed) -> Phrase:
    line = _OPENING.sub(lambda match: f"more {match[1]}" if match[1] else "", addressed.line)
    first, *rest = re.sub(r"(?i)^more,", r"\g<0> ", line).split(maxsplit=1) or [""]
    verb = first.rstrip(".,!:")
    return Phrase(
        whole=addressed,
        verb=_SPELLINGS.get(verb.lower(), verb.lower()),
        mark=first[len(verb) :],
        rest="".join(rest),
        has_opening=line != addressed.line,
    )
