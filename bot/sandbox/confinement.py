"""Runs a repository's command with a clean environment, few files, no network and limits."""

import json
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import nono_py

from bot import limits
from bot.concurrency import Halt
from bot.errors import Refusal
from bot.redaction import Redactor
from bot.sandbox import paths, supervisor
from bot.settings import SandboxMode, Settings


@dataclass(frozen=True)
class Finished:
    """Only what has passed through `redact` may be stored or shown."""

    status: int
    stdout: str
    stderr: str
    redact: Redactor = field(default_factory=Redactor)

    @property
    def raw_output(self) -> str:
        return "\n".join(filter(None, (self.stdout.rstrip(), self.stderr.rstrip())))

    @property
    def output(self) -> str:
        return self.redact(self.raw_output)

    @property
    def could_not_start(self) -> bool:
        return self.status in (126, 127)


def sandbox_gap(settings: Settings, environ: Mapping[str, str]) -> str | None:
    """Why the sandbox would not hold on this machine, or None."""
    if not nono_py.is_supported():
        return "this machine has no sandbox (it takes Linux with Landlock, or macOS)"
    if sockets := paths.exposed_sockets(settings, environ):
        return f"a command could reach the socket `{sockets[0]}`, which the sandbox cannot block"
    return None


class Sandbox:
    def __init__(
        self,
        settings: Settings,
        environ: Mapping[str, str],
        default_mode: SandboxMode,
        variables: Sequence[str],
        private: Collection[Path] = (),
    ) -> None:
        """`variables` are passed on from `environ`; `private` paths are kept out of paths."""
        mode = settings.sandbox or default_mode
        gap = None if mode == "off" else sandbox_gap(settings, environ)
        if gap and mode == "on":
            raise Refusal(
                f"The config's commands were not run: {gap}. The operator can mend that "
                "(see `simmer doctor`) or accept it with `SIMMER_SANDBOX=warn` or `off`."
            )
        self.warning = f"Commands are not fully sandboxed: {gap}." if gap else None
        if mode == "off":
            self.warning = "Commands run without a sandbox (`SIMMER_SANDBOX=off`)."
        if missing := [name for name in variables if name not in environ]:
            raise Refusal(f"The config's `env` names `{missing[0]}`, which is not set for Simmer.")
        passed = {name: environ[name] for name in variables}
        self._env = {"PATH": environ.get("PATH", os.defpath), "LANG": "C.UTF-8", **passed}
        self._redact = settings.redactor(*passed.values())
        self._write = [*paths.WRITABLE_DEVICES, *settings.sandbox_write]
        self._memory_mb = settings.sandbox_memory_mb
        confined = mode != "off" and nono_py.is_supported()
        self._read = paths.readable_paths(settings, self._env["PATH"], private) if confined else []

    def run(
        self,
        command: str,
        *,
        area: Path,
        cwd: Path,
        env: Mapping[str, str],
        network: bool,
        timeout: float,
        halt: Halt,
    ) -> Finished:
        """`area` is the only directory that the command can write to."""
        grants = {"read": self._read, "write": [str(area), *self._write]}
        order = {
            "command": command,
            "cwd": str(cwd),
            "env": {**self._env, **env},
            "grants": grants if self._read else None,
            "network": network,
            "memory_mb": self._memory_mb,
            "processes": limits.COMMAND_PROCESSES,
            "file_bytes": limits.COMMAND_FILE_BYTES,
        }
        with subprocess.Popen(
            [sys.executable, "-P", supervisor.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={},
            start_new_session=True,  # Ctrl-C must not kill it before it has cleaned up
        ) as process:
            assert process.stdin is not None
            process.stdin.write(json.dumps(order).encode() + b"\n")
            process.stdin.flush()
            try:
                stdout, stderr, limit = _collect(process, timeout, halt)
            finally:
                process.stdin.close()
                process.wait()
        note = f"\n[killed: over the limit of {limit}]" if limit else ""
        status = supervisor.KILLED if limit else process.returncode
        out, err = (stream.decode(errors="replace") for stream in (stdout, stderr))
        return Finished(status, out, err + note, self._redact)


def _collect(
    process: subprocess.Popen[bytes], timeout: float, halt: Halt
) -> tuple[bytearray, bytearray, str | None]:
    """Both outputs, and the limit that the command broke, if any."""
    assert process.stdout is not None and process.stderr is not None
    stdout, stderr = bytearray(), bytearray()
    deadline = time.monotonic() + timeout
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while selector.get_map():
            halt.check()
            if time.monotonic() > deadline:
                return stdout, stderr, f"{timeout:g} seconds"
            if len(stdout) + len(stderr) > limits.COMMAND_OUTPUT_BYTES:
                return stdout, stderr, f"{limits.COMMAND_OUTPUT_BYTES:,} bytes of output"
            for key, _ in selector.select(0.1):
                chunk = os.read(key.fd, 1 << 16)
                key.data.extend(chunk)
                if not chunk:
                    selector.unregister(key.fileobj)
    return stdout, stderr, None
