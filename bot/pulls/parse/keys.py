"""The `key=value` pairs of a command, and their forms in plain words."""

import re
from collections import deque
from dataclasses import dataclass

from bot.config.command_keys import OPTION_KEYS, overrides_from
from bot.config.loader import key_names
from bot.config.schema import DRAFTED, Options
from bot.errors import Refusal, did_you_mean
from bot.pulls.parse.command_line import Addressed, without_html_comments

_KEYS = (*OPTION_KEYS, "fresh", "config", "sha")

# None may hold its own opening mark, or each one that is left open would be read to the line's end.
QUOTED = r"""`[^`]++`|"[^"]++"|“[^“”]++”|‘[^‘’]++’|'[^']++'(?!\w)"""
_VALUE = rf"(?:{QUOTED}|[^\s,]+)"
_PAIR = rf"(?P<key>[A-Za-z][\w-]*)=(?P<value>{_VALUE}?(?:,\s?(?![\w-]+=){_VALUE})*),?"
_PAIR_OR_QUOTE = re.compile(rf"(?<!\S)(?:{QUOTED}|{_PAIR}\s*)")
_COUNT = re.compile(
    rf"(?<!\S)(?:{QUOTED})|(?P<for>\bfor\s+)?"
    r"(?:\b(?:up\sto|at\smost|max(?:imum)?|only|just|within|in)\s+)?"
    r"(?<![\w./=-])(?P<count>\d{1,9})\s+(?:more\s+)?"
    r"(?:rounds?|iterations?)\b(?!=|\s+(?:of|is|are|was|were|per|before)\b)",
    re.IGNORECASE,
)
# After one of these, a count is part of what the text should say.
_REPORTING = re.compile(
    r"\b(?:say|explain|note|mention|state|that|why|how|need|take|converge)s?\b[^,.;:]*$",
    re.IGNORECASE,
)
_JUDGES = re.compile(
    rf"(?<!\S)(?:{QUOTED})|\bwith\s+(?:an?|the)\s+"
    r"(?:(?P<single>single)\s+judge|(?:judge\s+)?(?P<board>board|panel)(?:\s+of\s+judges)?)"
    r"(?=\s*(?:$|[,.;]|and\b|for\b|please\b|\w+=))",
    re.IGNORECASE,
)
_CLAUSE_ENDS = re.compile(r"\s*(?:$|[,.;:!)]|(?:and|with|please)\b|[\w-]+=)", re.IGNORECASE)
_OPENS_A_CLAUSE = re.compile(
    r"\S*[,.;:(/=`\"”]\S*|and|then|please|do|run|try|use|judges?|board|panel", re.IGNORECASE
)


@dataclass(frozen=True)
class Keys:
    overrides: dict[str, object]  # config keys, as JSON
    own_config: bool = False
    sha: str | None = None
    is_fresh: bool = False


def unquote(text: str) -> str:
    return text[1:-1] if re.fullmatch(QUOTED, text) else text


def take_keys(addressed: Addressed) -> tuple[dict[str, object], str, str]:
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

    def take_count(match: re.Match[str]) -> str:
        return give("iterations", match["count"]) if _asks_for_iterations(match) else match[0]

    def take_judges(match: re.Match[str]) -> str:
        return (
            give("judge", "single" if match["single"] else "board") if match.lastgroup else match[0]
        )

    line = _JUDGES.sub(take_judges, _COUNT.sub(take_count, addressed.line))
    line = _PAIR_OR_QUOTE.sub(take_pair, line).strip(" ,")
    after = deque(addressed.after.split("\n"))
    while after and after[0].strip() and not re.sub(rf"(?<!\S){_PAIR}", "", after[0]).strip():
        _PAIR_OR_QUOTE.sub(take_pair, after.popleft())  # keys may run on to the next lines
    if addressed.criteria:
        give("criteria", addressed.criteria)
    rest = without_html_comments("\n".join([addressed.before, *after]))
    return values, "" if line.lower() in ("and", ".") else line, rest


def _asks_for_iterations(match: re.Match[str]) -> bool:
    """As a clause of its own. In "why it takes 12 iterations to converge", they are just words."""
    if not match["count"]:
        return False
    clause = match.string[max(match.start() - 300, 0) : match.start()]
    before = clause.split()
    if len(before) <= 1 or _OPENS_A_CLAUSE.fullmatch(before[-1]):
        return True
    return bool(_CLAUSE_ENDS.match(match.string, match.end())) and not _REPORTING.search(clause)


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


def checked_keys(values: dict[str, object]) -> Keys:
    if empty := [key for key, value in values.items() if value == ""]:
        raise Refusal(f"`{empty[0]}=` needs a value right after the equals sign.")
    config, sha, fresh = (str(values.pop(key, "")).lower() for key in ("config", "sha", "fresh"))
    if fresh not in ("", "true", "yes", "false", "no"):
        raise Refusal("`fresh` is `true` or `false`.")
    if str(values.get("cases")).lower() == DRAFTED:
        values["cases"] = DRAFTED
    if config not in ("", "pr"):
        raise Refusal("The only value of `config` is `config=pr`, for the pull request's own copy.")
    if sha and not re.fullmatch(r"[0-9a-f]{7,64}", sha):
        raise Refusal("`sha` must be a commit's id.")
    overrides = overrides_from(values).model_dump(mode="json", exclude_unset=True)
    return Keys(overrides, bool(config), sha or None, fresh in ("true", "yes"))
