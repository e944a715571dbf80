"""Runs a repository's script with a clean environment, few files, no network and limits."""

import json
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from bot import limits
from bot.concurrency import Halt
from bot.errors import Refusal
from bot.sandbox import finished, namespaces, paths, supervisor
from bot.sandbox.finished import Finished
from bot.sandbox.toolchain_access import ToolchainAccess
from bot.settings import SandboxMode, Settings


@cache
def has_namespaces() -> bool:
    """Tried in a process of its own, since entering them cannot be undone."""
    trial = [sys.executable, "-I", "-S", namespaces.__file__]
    return sys.platform == "linux" and subprocess.run(trial, capture_output=True).returncode == 0


def _can_confine() -> bool:
    return find_spec("nono_py") is not None and import_module("nono_py").is_supported()


def sandbox_gap(settings: Settings, environ: Mapping[str, str]) -> str | None:
    """Why the sandbox would not hold on this machine, or None."""
    if find_spec("nono_py") is None:
        return (
            "the sandbox's package, `nono-py`, is not installed (it has no build for some systems)"
        )
    if not _can_confine():
        return "this machine has no sandbox (it takes Linux with Landlock, or macOS)"
    if sockets := paths.exposed_sockets(settings, environ):
        return f"a script could reach the socket `{sockets[0]}`, which the sandbox cannot block"
    return None


class Sandbox:
    def __init__(
        self,
        settings: Settings,
        environ: Mapping[str, str],
        default_mode: SandboxMode,
        variables: Sequence[str],
        private: Collection[Path] = (),
        checkout: Path | None = None,
    ) -> None:
        """`variables` are passed on. `private` paths and the user's `checkout` are unreadable."""
        mode = settings.sandbox or default_mode
        gap = None if mode == "off" else sandbox_gap(settings, environ)
        if gap and mode == "on":
            raise Refusal(
                f"The config's scripts were not run: {gap}. The operator can mend that "
                "(see `simmer doctor`) or accept it with `SIMMER_SANDBOX=warn` or `off`."
            )
        self.warning = f"Scripts are not fully sandboxed: {gap}." if gap else None
        if mode == "off":
            self.warning = "Scripts run without a sandbox (`SIMMER_SANDBOX=off`)."
        if missing := [name for name in variables if name not in environ]:
            raise Refusal(f"The config's `env` names `{missing[0]}`, which is not set for Simmer.")
        passed = {name: environ[name] for name in variables}
        self.checkout = checkout
        self.access = ToolchainAccess(environ, checkout)
        credentials = [*self.access.credentials, *paths.named_credentials(environ, passed)]
        self.secrets = {*paths.secret_paths(settings), *credentials}
        self._hidden = {*self.secrets, *private, *filter(None, [checkout])}
        self._passed = passed
        search_path = os.pathsep.join(self.access.search_path)
        self._env = {"PATH": search_path, "LANG": "C.UTF-8", **self.access.variables}
        self._redact = settings.redactor(*passed.values())
        self._write = [*paths.WRITABLE_DEVICES, *settings.sandbox_write]
        self._memory_mb = settings.sandbox_memory_mb
        self.is_confined = mode != "off" and _can_confine()
        roots = [*paths.SYSTEM, *map(Path, settings.sandbox_read), *self.access.readable]
        self._read = paths.readable(roots, self._hidden) if self.is_confined else []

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
        readable: Collection[Path] = (),
    ) -> Finished:
        """`area` is the only directory that the script can write to."""
        read = [*self._read, *paths.readable(readable, self._hidden)]
        grants = {"read": read, "write": [str(area), *self._write]}
        is_in_shared_memory = area.is_relative_to("/dev/shm")  # which a private one would cover
        order = {
            "command": command,
            "cwd": str(cwd),
            "env": {**self._env, **env, **self._passed},
            "grants": grants if self.is_confined else None,
            "namespaces": self.is_confined and has_namespaces() and not is_in_shared_memory,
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
        out, err = map(finished.as_plain_text, (stdout, stderr))
        hint = self._likely_cause(out + err, network) if status else ""
        return Finished(status, out, err + note, self._redact, hint=hint)

    def _likely_cause(self, output: str, network: bool) -> str:
        if not self.is_confined:
            return ""
        if sys.platform != "linux":
            about_namespaces = "" if network else finished.NO_LOOPBACK
        else:
            about_namespaces = "" if has_namespaces() else finished.NO_NAMESPACES
        return finished.likely_cause(output, not network, about_namespaces)


def _collect(
    process: subprocess.Popen[bytes], timeout: float, halt: Halt
) -> tuple[bytearray, bytearray, str | None]:
    """Both outputs, and the limit that the script broke, if any."""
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
