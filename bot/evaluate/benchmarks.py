"""Reads the JSON that pytest-benchmark and hyperfine write, which is not trusted."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from bot.errors import SimmerError
from bot.markup import code, one_line

_NAME_CHARACTERS = 300
_WRITES = re.compile(r"""--(?:benchmark|export)-json[= ]+["']?(?:\./)?(\w[\w/-]*\.json)""")
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]


class BadBenchmarks(SimmerError):
    pass


class _Statistics(BaseModel):
    median: Seconds


class _Test(BaseModel):
    fullname: str
    stats: _Statistics


class _Command(BaseModel):
    command: str
    median: Seconds
    exit_codes: list[int | None] = Field([], fail_fast=True)


class _Document(BaseModel):
    """Each list stops at its first fault, since a million of them would take gigabytes."""

    benchmarks: list[_Test] = Field([], fail_fast=True)  # pytest-benchmark's
    results: list[_Command] = Field([], fail_fast=True)  # hyperfine's


def written_by(script: str) -> str | None:
    """The file that this line has pytest-benchmark or hyperfine write."""
    return found[1] if (found := _WRITES.search(script)) else None


def read_benchmarks(data: bytes, redact: Callable[[str], str] = str) -> dict[str, float]:
    """Each one's median in seconds, by its name. Those that share a name get a number."""
    try:
        document = _Document.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = f" at {code('.'.join(map(str, first['loc'])))}" if first["loc"] else ""
        raise BadBenchmarks(f"It is not a benchmark's JSON{where}: {first['msg']}.") from error
    if any(status != 0 for it in document.results for status in it.exit_codes):
        raise BadBenchmarks("A command that it timed failed.")
    found = [(it.fullname, it.stats.median) for it in document.benchmarks]
    found += [(it.command, it.median) for it in document.results]
    if not found:
        raise BadBenchmarks("It holds no results of pytest-benchmark or hyperfine.")
    medians: dict[str, float] = {}
    for number, (printed, median) in enumerate(found, 1):
        name = one_line(redact(printed), _NAME_CHARACTERS)
        while name in medians:
            name += f" ({number})"
        medians[name] = median
    return medians
