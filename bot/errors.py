"""The errors whose message is written for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class SimmerError(Exception):
    """Something went wrong, and the message says what. Backticks in it mark code."""


class Refusal(SimmerError):
    """Bad input. The message names the cause and the fix; `snippet` is config to paste."""

    def __init__(self, message: str, snippet: str = "") -> None:
        super().__init__(message)
        self.snippet = snippet


class TransientError(SimmerError):
    """A failure that may pass: an overload, a rate limit, a cut connection."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence, with a leading space, that offers the nearest known word; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean `{by_folded[nearest[0]]}`?" if nearest else ""
