"""What the sandbox adds to each script."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.rig import Row
from bot.concurrency import Halt
from bot.sandbox.confinement import Sandbox
from bot.settings import Settings

REPEATS = 41


def script_start() -> Iterator[Row]:
    sandbox = Sandbox(Settings(), os.environ, ())
    with TemporaryDirectory() as directory:
        area = Path(directory).resolve()

        def confined() -> None:
            done = sandbox.run(
                "true", area=area, cwd=area, env={}, network=False, timeout=60, halt=Halt()
            )
            assert done.status == 0, done.output

        bare = _milliseconds(lambda: subprocess.run(["sh", "-c", "true"], check=True))
        yield Row("The sandbox adds to a script", _milliseconds(confined) - bare, 50, "ms")
        if sandbox.machine.isolation == "namespaces" and sandbox.machine.landlock_abi:
            oldest = replace(sandbox.machine, landlock_abi=1)
            for what, machine in (
                ("The same, as on Linux 5.13", oldest),
                ("The same, without namespaces", replace(sandbox.machine, isolation="landlock")),
            ):
                sandbox.machine = machine
                yield Row(what, _milliseconds(confined) - bare, 50, "ms")


def _milliseconds(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.monotonic()
        work()
        return 1000 * (time.monotonic() - began)

    return median(once() for _ in range(REPEATS))
