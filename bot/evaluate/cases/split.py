"""Which cases are held back. Only a case's own input decides, so no other case can move it."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping

import regex

from bot.markup import with_lf

FEWEST_TO_SPLIT = 45
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+|\p{S}")


def share_held_back(count: int, configured: float | None = None) -> float:
    """Of so many cases. `configured` is the config's `held_back`."""
    default = 1 / 3 if count >= FEWEST_TO_SPLIT else 0.0
    return default if configured is None else configured


def canonical_input(variables: Mapping[str, str]) -> str:
    """One text for a case's variables, whatever their order. A lone variable is just its text."""
    texts = {name.casefold(): with_lf(text).strip() for name, text in variables.items()}
    if len(texts) == 1:
        return next(iter(texts.values()))
    return json.dumps(texts, sort_keys=True, ensure_ascii=False)


def is_held_back(input_text: str, share: float) -> bool:
    return place(input_text) < share * 2**64


def place(input_text: str) -> int:
    """The inputs with the lowest are held back."""
    return int.from_bytes(hashlib.sha256(likeness(input_text).encode()).digest()[:8])


def likeness(input_text: str) -> str:
    """The same for inputs that differ only in letter case, space or punctuation."""
    return "".join(words_of(input_text)) or with_lf(input_text).strip()


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
