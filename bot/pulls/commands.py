"""Turns a comment into a typed command. Pure: it knows nothing of the repository."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from bot.config.loader import key_names, parse_keys
from bot.config.schema import Options
from bot.errors import Refusal, did_you_mean
from bot.pulls.parse.command_line import Addressed, Fence, find_command, without_html_comments

# A comment can set these config keys and no others: never a shell command or an endpoint.
OPTION_KEYS = (
    "iterations",
    "criteria",
    "primary",
    "judge",
    "scope",
    "candidates",
    "budget_usd",
    "apply",
)
_KEYS = (*OPTION_KEYS, "config", "sha")
_FIXED_FOR_A_RUN = ("criteria", "primary", "scope", "config")
_VERBS = ("new", "plan", "more", "stop", "apply", "undo", "help")
# Alone, these would otherwise be guidance, and start a run that nobody meant to pay for.
_MEANT = {
    **dict.fromkeys(("cancel", "abort", "halt", "quit", "pause"), "stop"),
    **dict.fromkeys(("revert", "rollback"), "undo"),
    **dict.fromkeys(("continue", "resume"), "more"),
    **dict.fromkeys(("accept", "land", "commit"), "apply"),
    "status": "help",
}
_FILLER = {"please", "now", "it", "this", "that", "the", "run", "thanks", "iteration", "rounds"}

QUOTED = r"""`[^`]+`|"[^"]+"|“[^”]+”|‘[^’]+’|'[^']+'(?!\w)"""
_VALUE = rf"(?:{QUOTED}|[^\s,]+)"
_PAIR = rf"(?P<key>[A-Za-z][\w-]*)=(?P<value>{_VALUE}?(?:,\s?(?![\w-]+=){_VALUE})*),?"
_PAIR_OR_QUOTE = re.compile(rf"(?<!\S)(?:{QUOTED}|{_PAIR}\s*)")
_OPENING = re.compile(r"^(?:please,? )?(?:(\d+) more(?: rounds?| iterations?|$))?", re.IGNORECASE)
_PLAIN_WORDS = {
    "iterations": r"(?:\bfor\s+)?(?<![\w./-])(\d+)\s+(?:more\s+)?"
    r"(?:rounds?|iterations?)\b(?! of\b)",
    "judge": r"\bwith\s+(?:an?|the)\s+(?:(single)\s+judge"
    r"|(?:judge\s+)?(board|panel)(?:\s+of\s+judges)?)"
    r"(?=\s*(?:$|[,.;]|and\b|for\b|please\b|\w+=))",
}


@dataclass(frozen=True)
class Keys:
    overrides: Options
    own_config: bool = False
    sha: str | None = None


@dataclass(frozen=True)
class Named:
    paths: tuple[str, ...]
    profile: str | None
    guidance: str


@dataclass(frozen=True)
class Refine:
    keys: Keys
    line: str  # paths or a profile, then guidance; only the repository can tell which is which
    guidance: str
    fence: Fence | None = None
    is_new: bool = False
    names: Named | None = None  # known already, when `more` has to start afresh


@dataclass(frozen=True)
class Plan:
    refine: Refine
    typed: str


@dataclass(frozen=True)
class More:
    keys: Keys
    guidance: str


@dataclass(frozen=True)
class Apply:
    iteration: int | None


@dataclass(frozen=True)
class Undo:
    pass


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Help:
    pass


Command = Refine | Plan | More | Apply | Undo | Stop | Help


def parse(body: str) -> Command | None:
    """None if the comment is not for Simmer. Raises a Refusal if it is, and is malformed."""
    addressed = find_command(body)
    if addressed is None:
        return None
    line = _OPENING.sub(_as_more, addressed.line)
    verb, rest = _first_word(line)
    words = [word for word in re.findall(r"[\w=./-]*\w", rest.lower()) if word not in _FILLER]
    if verb in ("help", "--help", "-h", "?") and not words:
        return Help()
    # "please stop using jargon" is guidance, where "stop using jargon" is too close to call.
    if verb in ("stop", "undo", "apply") and (line == addressed.line or len(words) < 2):
        return _simple(verb, words)
    if verb in _MEANT and not words:
        raise Refusal(f"`{verb}` is not a command. Did you mean `/simmer {_MEANT[verb]}`?")
    if verb == "plan":
        return Plan(_refine(replace(addressed, line=rest)), rest)
    if verb == "more" and (more := _more(replace(addressed, line=rest))):
        return more
    return _refine(addressed)


def overrides_from(values: Mapping[str, object]) -> Options:
    if forbidden := values.keys() - set(OPTION_KEYS):
        raise Refusal(f"`{min(forbidden)}` can only be set in `.github/simmer.yml`.")
    return parse_keys(values)


def misspelt_verb(word: str) -> str:
    """A suggestion, if a lone word that names no file or profile is nearly a command."""
    return did_you_mean(word, _VERBS, cutoff=0.75) if word.lower() not in _VERBS else ""


def unquote(text: str) -> str:
    return text[1:-1] if re.fullmatch(QUOTED, text) else text


def _as_more(match: re.Match[str]) -> str:
    return f"more {match[1]}" if match[1] else ""


def _first_word(line: str) -> tuple[str, str]:
    first, *rest = line.split(maxsplit=1) or [""]
    return first.lower().rstrip(".,!:"), "".join(rest)


def _simple(verb: str, words: list[str]) -> Command:
    if not words:
        return Stop() if verb == "stop" else Undo() if verb == "undo" else Apply(None)
    if verb == "apply" and len(words) == 1 and re.fullmatch(r"[0-9]{1,6}", words[0]):
        return Apply(int(words[0]))
    takes = "an iteration's number or nothing" if verb == "apply" else "nothing"
    raise Refusal(
        f"`/simmer {verb}` takes {takes} after it. If you meant these words as guidance, "
        "put them on the line below `/simmer`."
    )


def _refine(addressed: Addressed) -> Refine:
    verb, rest = _first_word(addressed.line)
    is_new = verb == "new"
    values, line, guidance = _take_keys(replace(addressed, line=rest) if is_new else addressed)
    return Refine(_keys(values), line, guidance, addressed.fence, is_new)


def _more(addressed: Addressed) -> More | None:
    """None for "more concise, please", which is guidance for a new run."""
    line = re.sub(
        r"^(-?\d+)(?![\w.=]|\s+(?:more|round|iteration))", r"iterations=\1 ", addressed.line
    )
    values, left, guidance = _take_keys(replace(addressed, line=line))
    is_filler = set(re.findall(r"\w+", left.lower())) <= _FILLER
    if not is_filler and line.startswith(left[:10]):
        return None
    if fixed := [key for key in _FIXED_FOR_A_RUN if key in values]:
        raise Refusal(
            f"`{fixed[0]}` cannot change in the middle of a run. Start one with `/simmer`."
        )
    return More(_keys(values), "\n".join(filter(None, ("" if is_filler else left, guidance))))


def _take_keys(addressed: Addressed) -> tuple[dict[str, object], str, str]:
    """The keys; and what is left of the command's line, and of the other lines."""
    values: dict[str, object] = {}

    def give(key: str, value: object) -> str:
        if values.setdefault(key, value) != value:
            raise Refusal(f"`{key}` is given twice. Give it once.")
        return ""

    def take_pair(match: re.Match[str]) -> str:
        if not match["key"]:
            return match[0]
        return give(_known_key(match["key"]), re.sub(QUOTED, lambda m: m[0][1:-1], match["value"]))

    def take_phrase(key: str, match: re.Match[str]) -> str:
        return give(key, (match[1] or "board").lower())

    line = addressed.line
    for key, pattern in _PLAIN_WORDS.items():
        line = re.sub(pattern, partial(take_phrase, key), line, flags=re.IGNORECASE)
    line = _PAIR_OR_QUOTE.sub(take_pair, line).strip(" ,")
    after = addressed.after.split("\n")
    while after and after[0].strip() and not re.sub(rf"(?<!\S){_PAIR}", "", after[0]).strip():
        _PAIR_OR_QUOTE.sub(take_pair, after.pop(0))  # keys may run on to the next lines
    if addressed.criteria:
        give("criteria", addressed.criteria)
    rest = without_html_comments("\n".join([addressed.before, *after]))
    return values, "" if line.lower() in ("and", ".") else line, rest


def _known_key(typed: str) -> str:
    key = typed.lower().replace("-", "_")
    if key in _KEYS:
        return key
    if key in key_names(Options):
        raise Refusal(f"`{key}` can only be set in `.github/simmer.yml`, not in a comment.")
    known = ", ".join(f"`{name}`" for name in _KEYS)
    raise Refusal(
        f"`{typed}` is not a key.{did_you_mean(key, _KEYS)} The keys are {known}. "
        "If it is part of your guidance, put it in backticks."
    )


def _keys(values: dict[str, object]) -> Keys:
    if empty := [key for key, value in values.items() if value == ""]:
        raise Refusal(f"`{empty[0]}=` needs a value right after the equals sign.")
    config, sha = (str(values.pop(key, "")).lower() for key in ("config", "sha"))
    if config not in ("", "pr"):
        raise Refusal("The only value of `config` is `config=pr`, for the pull request's own copy.")
    if sha and not re.fullmatch(r"[0-9a-f]{7,64}", sha):
        raise Refusal("`sha` must be a commit's id.")
    return Keys(overrides_from(values), bool(config), sha or None)
