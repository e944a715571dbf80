"""A script's output without what only a terminal can use."""


def plain_output(output: str) -> str:
    """Each redrawing of a progress bar gets a line. The sandbox has already removed colours."""
    return output.replace("\r\n", "\n").replace("\r", "\n")
