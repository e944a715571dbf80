"""What a script left behind, and what its failure says about the sandbox."""

import re
from dataclasses import dataclass, field

from bot import limits
from bot.markup import one_line
from bot.redaction import Redactor

NOT_STARTED = (126, 127)  # a shell's statuses
_ESCAPE_CODE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?"
)
_DOWNLOAD_FAILED = re.compile(
    r"could(?: not|n't) resolve host|failure in name resolution|name or service not known"
    r"|nodename nor servname|network is unreachable|\bENOTFOUND|EAI_AGAIN|ENETUNREACH|dns error"
    r"|dial tcp: lookup|GOPROXY=off|offline mode|--offline|failed to establish a new connection",
    re.IGNORECASE,
)
# A test library may swallow the refusal, and then only complain that its server has no port.
_NOT_PERMITTED = re.compile(
    r"operation not permitted|permission denied|\bE(PERM|ACCES)\b|out of pty devices"
    r"|\b(port|listen|localhost|127\.0\.0\.1|ECONNREFUSED)\b",
    re.IGNORECASE,
)
_ERROR_LINE = re.compile(
    r"(error|exception|fatal)(\[\w+\])?:|^npm (error|ERR!)|not found", re.IGNORECASE
)
_BOILERPLATE = re.compile(
    r"subprocess-exited-with-error|metadata-generation-failed|^\s*(note|hint|warning):|complete log"
    r"|^npm (error|ERR!)( code| errno| syscall|$)|^make.*Error \d|See above|Traceback|^\s*raise ",
    re.IGNORECASE,
)
_INSTALL_REFUSED = re.compile(
    r"(denied|file system): '[^'\n]*/(site|dist)-packages|externally-managed-environment"
)
NO_INSTALLING = (
    "A script can write only to its own copy. Install into a virtualenv there, as in "
    "`python3 -m venv .venv && .venv/bin/pip install .`, or use `pip install --user`."
)
NO_NETWORK = (
    "It seems to need the network, which is closed. To download in `setup`, set `network: setup` "
    "and allow it: `simmer run --allow-network`, the Action's `allow-network`, or "
    "`SIMMER_ALLOW_NETWORK=true`."
)
_ALLOW_NAMESPACES = (
    "To allow them on Ubuntu, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; in "
    "Docker, run `docker compose -f compose.yml -f compose.loopback.yml up`."
)
NO_NAMESPACES = (
    "This machine refuses namespaces, so scripts have no loopback, Unix sockets, `/dev/shm` or "
    f"terminals. {_ALLOW_NAMESPACES}"
)
NEEDS_A_LOOPBACK = (
    "It opens a socket, and has no loopback because this machine refuses namespaces. "
    f"{_ALLOW_NAMESPACES} Or set `network: true` and allow it, which opens the whole network."
)
NO_LOOPBACK_FOR_THE_GATEWAY = (
    "The gateway answers on a script's own loopback, and there is none because this machine "
    f"refuses namespaces. {_ALLOW_NAMESPACES}"
)
NO_LOOPBACK_ON_MACOS = (
    "On macOS scripts have no loopback of their own. If the tests listen on a port, set "
    "`network: true` and allow it (`simmer run --allow-network`), which opens the whole network."
)
TOO_MUCH_OUTPUT = (
    f"It prints more than {limits.COMMAND_OUTPUT_BYTES:,} bytes. Have it print less, or send its "
    "output to a file."
)


@dataclass(frozen=True)
class Finished:
    """Only what has passed through `redact` may be stored or shown. That holds for `report` too."""

    status: int
    stdout: str
    stderr: str
    redact: Redactor = field(default_factory=Redactor)
    report: tuple[bytes, ...] | None = None  # each file that its name or pattern stands for
    report_problem: str = ""  # why a report that is there was refused
    hint: str = ""  # what to allow, if the sandbox is the likely cause of a failure
    unreached: int = 0  # commands after the `&&` at which it stopped, if they were counted
    benchmarks: bytes | None = None  # the file that `metric` names, if it wrote that
    benchmarks_problem: str = ""

    @property
    def raw_output(self) -> str:
        return "\n".join(filter(None, (self.stdout.rstrip(), self.stderr.rstrip())))

    @property
    def output(self) -> str:
        return self.redact(self.raw_output)

    @property
    def failure(self) -> str:
        """To follow the script's name."""
        return f"{how_it_failed(self.status, self.output)} {self.hint}".strip()


def as_plain_text(output: bytes | bytearray) -> str:
    return _ESCAPE_CODE.sub("", output.decode(errors="replace"))


def failure_line(output: str) -> str:
    """The first line that names an error, since tools end on advice; or else the last lines."""
    lines = (line[:400] for line in output[-50_000:].splitlines())
    errors = (line for line in lines if _ERROR_LINE.search(line) and not _BOILERPLATE.search(line))
    return one_line(next(errors, output[-400:]))


def how_it_failed(status: int, output: str) -> str:
    line = failure_line(output).replace("`", "'")
    return f"exited with status {status}" + (f": `{line}`." if line else ".")


def obstacle_in(output: str) -> str:
    """The hint in a script's output that says why no run should start, if there is one."""
    return next((hint for hint in (NEEDS_A_LOOPBACK, TOO_MUCH_OUTPUT) if hint in output), "")


def likely_cause(output: str, is_offline: bool, if_denied: str) -> str:
    """`if_denied` is what to say if the script seems to have been denied something."""
    if is_offline and _DOWNLOAD_FAILED.search(output):
        return NO_NETWORK
    if _INSTALL_REFUSED.search(output):
        return NO_INSTALLING
    return if_denied if _NOT_PERMITTED.search(output) else ""
