"""Runs a repository's script with a clean environment, few files, no network and limits."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from bot import limits
from bot.concurrency import Halt
from bot.errors import Refusal
from bot.sandbox import finished, paths
from bot.sandbox.attachments import NOTHING_ATTACHED, Attachments
from bot.sandbox.finished import Finished
from bot.sandbox.machine import Machine, this_machine
from bot.sandbox.supervised import ScriptEnding, supervise
from bot.sandbox.supervisor.order import Order
from bot.sandbox.toolchain_access import ToolchainAccess
from bot.settings import SandboxMode, Settings


class Sandbox:
    def __init__(
        self,
        settings: Settings,
        environ: Mapping[str, str],
        variables: Sequence[str],
        private: Collection[Path] = (),
        checkout: Path | None = None,
    ) -> None:
        """`variables` are passed on. `private` paths and the user's `checkout` are unreadable."""
        self.machine, self.warning = _machine_and_warning(settings.sandbox)
        self.is_confined = self.machine.isolation != "none"
        if missing := [name for name in variables if name not in environ]:
            raise Refusal(f"The config's `env` names `{missing[0]}`, which is not set for Simmer.")
        passed = {name: environ[name] for name in variables}
        self.checkout = checkout
        self.access = ToolchainAccess(environ, checkout)
        credentials = [*self.access.credentials, *paths.named_credentials(environ, passed)]
        self.secrets = {*paths.secret_paths(settings), *credentials}
        self._hidden = {*self.secrets, *private, *filter(None, [checkout])}
        self._passed = passed
        self._passed_without_keys = {name: settings.redactor()(it) for name, it in passed.items()}
        search_path = os.pathsep.join(self.access.search_path)
        self._env = {"PATH": search_path, "LANG": "C.UTF-8", **self.access.variables}
        self.redact = settings.redactor(*passed.values())
        self._write = [Path(path).absolute() for path in settings.sandbox_write]
        self._memory_mb = settings.sandbox_memory_mb
        self._read: list[str] = []
        if self.is_confined:
            named = [Path(path).absolute() for path in settings.sandbox_read]
            roots = [*paths.SYSTEM, *named, *self.access.readable]
            private_files = set(paths.private_system_files()) - set(named)
            self._read = paths.readable(roots, self._hidden | private_files)
            self._read += paths.links_to([*self._write, *self.access.linked_programs])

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
        attached: Attachments = NOTHING_ATTACHED,
    ) -> Finished:
        """`area` is the only directory that the script can write to."""
        if attached.outlet and self.machine.isolation == "landlock" and not network:
            raise Refusal(finished.NO_LOOPBACK_FOR_THE_GATEWAY)
        passed = self._passed
        if attached.outlet:
            passed = {**self._passed_without_keys, **attached.outlet.variables}
        also = [*readable, *(paths.INSTALLER_SETTINGS if network else ())]
        order = Order(
            command=command,
            cwd=str(cwd),
            env={**self._env, **env, **passed},
            isolation=self.machine.isolation,
            landlock_abi=self.machine.landlock_abi,
            read=[*self._read, *paths.readable(also, self._hidden)],
            write=[os.path.realpath(path) for path in (area, *self._write)],
            network=network,
            memory_mb=self._memory_mb,
            processes=limits.COMMAND_PROCESSES,
            file_bytes=limits.COMMAND_FILE_BYTES,
        )
        outcome = supervise(order, attached.timeout or timeout, halt, attached)
        out, err = map(finished.as_plain_text, (outcome.stdout, outcome.stderr))
        hint = self._likely_cause(outcome, out + err, network) if outcome.status else ""
        return Finished(outcome.status, out, err, self.redact, hint=hint)

    def _likely_cause(self, outcome: ScriptEnding, output: str, network: bool) -> str:
        if outcome.flooded:
            return finished.TOO_MUCH_OUTPUT
        match self.machine.isolation:
            case "none":
                return ""
            case "namespaces":
                if_denied = ""
            case "landlock" if outcome.asked_for_a_socket:
                if_denied = finished.NEEDS_A_LOOPBACK
            case "landlock":
                if_denied = finished.NO_NAMESPACES
            case "seatbelt":
                if_denied = "" if network else finished.NO_LOOPBACK_ON_MACOS
        return finished.likely_cause(output, not network, if_denied)


def _machine_and_warning(mode: SandboxMode) -> tuple[Machine, str | None]:
    if mode == "off":
        return Machine("none"), "Scripts run without a sandbox (`SIMMER_SANDBOX=off`)."
    machine = this_machine()
    if not machine.lack:
        return machine, None
    if mode == "warn":
        return machine, f"Scripts run without a sandbox (`SIMMER_SANDBOX=warn`): {machine.lack}."
    raise Refusal(
        f"The config's scripts were not run: {machine.lack}. To run them unconfined, the operator "
        "can set `SIMMER_SANDBOX=warn`."
    )
