"""Tells from a bill that a server dropped input that did not fit, as Ollama does without a word."""

from collections.abc import Callable
from dataclasses import replace

from bot.model.messages import ModelRequest, Text

_SMALLEST_WINDOW = 2_000
_PADDING = Text("and so on " * 10)


def was_cut(request: ModelRequest, tokens_read: int, count: Callable[[ModelRequest], int]) -> bool:
    """`count` makes a call, and gives the tokens of input in its bill."""
    # Earlier messages are dropped whole. A count below even the last one's is a placeholder.
    last_alone = replace(request, messages=request.messages[-1:])
    if min(last_alone.words, _SMALLEST_WINDOW) <= tokens_read < request.words:
        return True  # each word takes a token or more
    if _SMALLEST_WINDOW <= tokens_read < request.size and _may_be_a_window(tokens_read):
        return count(_padded(request)) <= tokens_read
    return False


def _may_be_a_window(tokens: int) -> bool:
    """A window is a round number, of which a server may leave one token free."""
    return any(window % unit == 0 for window in (tokens, tokens + 1) for unit in (1000, 1024))


def _padded(request: ModelRequest) -> ModelRequest:
    *earlier, last = request.messages
    return replace(request, messages=(*earlier, replace(last, parts=(*last.parts, _PADDING))))
