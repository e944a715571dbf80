"""How far a script of the form `a && b` got. What fails in `b` was hidden while `a` failed."""

import re
from dataclasses import replace

from bot.sandbox.finished import Finished

_MARK = "[simmer: the next command]"
_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|\$\([^()]*+\)|\$\{[^{}]*+\}"""
_LINK = re.compile(rf"{_QUOTED}|(&&)", re.DOTALL)
_NOT_A_PLAIN_CHAIN = re.compile(r"[;(){}`#\n]|\|\||\[\[|<<")
_TOLD_TO_STOP = re.compile(r"(?<!\S)--?(?:bail|failfast)\b")
# make has given up, or a package's script that is a chain has been started.
_STEPS = re.compile(r"(?m)^g?make(?:\[\d+\])?: \*\*\* |^[>$] .* && ")


def marked(script: str) -> str:
    """The same script, which says on standard error each time that it passes an `&&`."""
    if not _links(script):
        return script
    return _LINK.sub(lambda it: f"&& echo '{_MARK}' >&2 &&" if it[1] else it[0], script)


def unmarked(script: str, finished: Finished) -> Finished:
    """What `marked(script)` left, without the marks and with the commands that it did not reach."""
    if not (links := _links(script)):
        return finished
    unreached = max(links - finished.stderr.count(_MARK), 0) if finished.status else 0
    return replace(finished, stderr=finished.stderr.replace(f"{_MARK}\n", ""), unreached=unreached)


def may_have_stopped(script: str, output: str) -> bool:
    """Whether a script that failed may have had more to do, in steps that cannot be marked."""
    return bool(_TOLD_TO_STOP.search(script) or _STEPS.search(output))


def _links(script: str) -> int:
    if _NOT_A_PLAIN_CHAIN.search(_LINK.sub("", script)):
        return 0
    return sum(map(bool, _LINK.findall(script)))
