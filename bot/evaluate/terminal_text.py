"""A script's output without what only a terminal can use."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([A-Z])")


def plain_output(output: str) -> str:
    """No colours, and each redrawing of a progress bar on a line of its own."""
    return _ESCAPE.sub("", output).replace("\r\n", "\n").replace("\r", "\n")
