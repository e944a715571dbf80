"""Fetches the test reports that a script wrote. They are untrusted, like all that it makes."""

import os
import re
from pathlib import Path

from pathspec import GitIgnoreSpec

from bot import limits
from bot.sandbox.working_copy import LinkOnTheWay, WorkingCopy

_OPENING_BYTES = 4096


def delete(copy: WorkingCopy, name: str) -> str:
    """Why an old one may still be there, in which case none is believed."""
    try:
        for path in _paths(copy, name):
            path.unlink()
    except LinkOnTheWay as error:
        return str(error)
    except OSError as error:
        return f"`{name}` could not be deleted before the run: {error.strerror}."
    return ""


def read(copy: WorkingCopy, name: str) -> tuple[tuple[bytes, ...] | None, str]:
    """Every process of the script has ended, so nothing changes between a test and the read."""
    try:
        paths = _paths(copy, name)
        if not all(map(_is_regular, paths)):
            return None, f"`{name}` is not a regular file."
        if sum(path.stat().st_size for path in paths) > limits.TEST_REPORT_BYTES:
            return None, f"`{name}` is over the limit of {limits.TEST_REPORT_BYTES:,} bytes."
        return tuple(path.read_bytes() for path in paths) or None, ""
    except LinkOnTheWay as error:
        return None, str(error)
    except OSError as error:
        return None, f"`{name}` cannot be read: {error.strerror}."


def _paths(copy: WorkingCopy, name: str) -> list[Path]:
    """What `name` stands for, found without following a link."""
    if "*" not in name:
        return list(filter(os.path.lexists, [copy.inside(name)]))
    pattern = GitIgnoreSpec.from_lines(["/" + re.sub(r"[\[\]?\\]", r"\\\g<0>", name)])
    top = copy.inside(name[: name.index("*") + 1]).parent
    found = (Path(folder, file) for folder, _, files in os.walk(top) for file in files)
    matches = (path for path in found if pattern.match_file(path.relative_to(copy.repository)))
    return sorted(filter(_is_a_report, matches))


def _is_a_report(path: Path) -> bool:
    """A pattern may also match `pom.xml`, or the summaries that Maven puts beside its reports."""
    if not _is_regular(path):
        return False
    with path.open("rb") as file:
        return b"<testsuite" in file.read(_OPENING_BYTES)


def _is_regular(path: Path) -> bool:
    return not path.is_symlink() and path.is_file()
