"""Runs the real service in a process of its own, cut off from this machine's accounts."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile

from bot.errors import SimmerError

_STARTUP_SECONDS = 120


def without_accounts(environ: Mapping[str, str]) -> dict[str, str]:
    foreign = ("ANTHROPIC_", "OPENAI_", "GITHUB_", "SIMMER_", "DBOS_")
    kept = {name: value for name, value in environ.items() if not name.upper().startswith(foreign)}
    return kept | dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost")


class Service:
    def __init__(
        self, directory: Path, env: Mapping[str, str], command: str = "serve", port: int = 0
    ) -> None:
        self.directory = directory
        directory.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=directory, suffix=".log", delete=False) as log:
            self._log = Path(log.name)
        self.process = self._start([command, "--port", str(port)], env)

    def _start(self, arguments: list[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "bot", *arguments],
                cwd=self.directory,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    @property
    def errors(self) -> list[str]:
        entries = (json.loads(line) for line in self.log.splitlines() if '"level": "error"' in line)
        return [f"{entry['message']}\n{entry.get('error', '')}" for entry in entries]

    def wait_for_url(self) -> str:
        deadline = time.monotonic() + _STARTUP_SECONDS
        while not (ready := re.search(r"ready on (http://[\d.:]+)", self.log)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise SimmerError(f"The service did not start:\n{self.log[-2000:]}")
            time.sleep(0.05)
        return ready[1]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
