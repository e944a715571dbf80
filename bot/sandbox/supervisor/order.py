"""What Simmer tells a supervisor, and what it hears back."""

from bot.sandbox.supervisor.quick_typing import Literal, NamedTuple

CANNOT_START = 126
KILLED = 137
PORT = "\0"  # no variable can hold this, so it can stand for the outlet's port
ASKED_FOR_A_SOCKET = "\n[the script asked for an internet socket]\n"  # ends its standard error

Isolation = Literal["namespaces", "landlock", "seatbelt", "none"]


class Order(NamedTuple):
    """No path has a link on the way, but one in `read` may be a link itself."""

    command: str
    cwd: str
    env: dict[str, str]
    isolation: Isolation
    landlock_abi: int
    read: list[str]
    write: list[str]
    network: bool
    memory_mb: int
    processes: int
    file_bytes: int
    stdin: int | None = None  # a descriptor
    outlet: int | None = None  # the descriptor on which Simmer waits for the outlet's listener
    port: int | None = None  # that listener's, once the supervisor has made it


def is_within(path: str, directories: list[str]) -> bool:
    return f"{path}/".startswith(tuple(f"{name.rstrip('/')}/" for name in directories))
