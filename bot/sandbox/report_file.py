"""Fetches the test report that a script wrote. It is untrusted, like all that a script makes."""

import os

from bot import limits
from bot.sandbox.working_copy import LinkOnTheWay, WorkingCopy


def delete(copy: WorkingCopy, name: str) -> str:
    """Why the old one may still be there, in which case none is believed."""
    try:
        copy.inside(name).unlink(missing_ok=True)
    except LinkOnTheWay as error:
        return str(error)
    except OSError as error:
        return f"`{name}` could not be deleted before the run: {error.strerror}."
    return ""


def read(copy: WorkingCopy, name: str) -> tuple[bytes | None, str]:
    """Every process of the script has ended, so nothing changes between a test and the read."""
    try:
        path = copy.inside(name)
        if not os.path.lexists(path):
            return None, ""
        if path.is_symlink() or not path.is_file():
            return None, f"`{name}` is not a regular file."
        if path.stat().st_size > limits.TEST_REPORT_BYTES:
            return None, f"`{name}` is over the limit of {limits.TEST_REPORT_BYTES:,} bytes."
        return path.read_bytes(), ""
    except LinkOnTheWay as error:
        return None, str(error)
    except OSError as error:
        return None, f"`{name}` cannot be read: {error.strerror}."
