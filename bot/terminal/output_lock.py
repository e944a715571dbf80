"""Lets one `simmer run` at a time write to an `output_dir`."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bot.errors import Refusal


@contextmanager
def locked(root: Path, output_dir: str) -> Iterator[None]:
    """The lock is on the directory itself, and ends with the process, however that ends."""
    directory = root / output_dir
    missing = [path for path in (directory, *directory.parents) if not os.path.lexists(path)]
    nearest = missing[-1].parent if missing else directory
    if nearest.resolve() != nearest or not nearest.is_dir():
        raise Refusal(f"`{output_dir}` is a symbolic link or a file. Set another `output_dir`.")
    with ExitStack() as stack:
        try:
            directory.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(directory, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(
                f"Another `simmer run` is writing to `{output_dir}`. Wait for it to end, or give "
                "this one another `output_dir`."
            ) from None
        except OSError as error:
            raise Refusal(f"`{output_dir}` cannot be written: {error.strerror}.") from error
        stack.callback(_remove_if_empty, missing)
        yield


def _remove_if_empty(directories: list[Path]) -> None:
    for directory in directories:
        if directory.is_dir() and not any(directory.iterdir()):
            directory.rmdir()
