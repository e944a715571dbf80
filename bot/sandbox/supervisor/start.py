"""Starts a script, confined in the way that its order names."""

import os
import resource
import signal
import socket
import struct
import sys
from collections.abc import Callable

from bot.sandbox.supervisor import call_rules, kernel, landlock, namespaces, seccomp
from bot.sandbox.supervisor.order import CANNOT_START, PORT, Order
from bot.sandbox.supervisor.quick_typing import NoReturn

_DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty"]


def start(order: Order) -> tuple[int, int | None]:
    """The child's id, and the descriptor on which the script's calls wait to be vetted, if any."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (order.file_bytes,) * 2)
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            if order.isolation == "namespaces":
                sockets = namespaces.sockets_in(order.read)
                namespaces.enter(order.network)
                order = _with_outlet(order)
                child = _fork(lambda: _become_init(order, sockets, theirs))
            else:
                order = _with_outlet(order)
                child = _fork(lambda: _become_script(order, theirs))
        listeners = socket.recv_fds(ours, 1, 1)[1] if order.isolation == "landlock" else []
    return child, next(iter(listeners), None)


def exit_status(wait_status: int) -> int:
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


def report(error: Exception) -> None:
    print(f"the script could not start: {error}", file=sys.stderr, flush=True)


def _with_outlet(order: Order) -> Order:
    """A socket stays in the network in which it was made, whichever process holds it."""
    if order.outlet is None:
        return order
    with (
        socket.socket(fileno=order.outlet) as simmer,
        socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN) as listener,
    ):
        socket.send_fds(simmer, [b"."], [listener.fileno()])
        port = listener.getsockname()[1]
    env = {name: value.replace(PORT, str(port)) for name, value in order.env.items()}
    return order._replace(env=env, port=port)


def _fork(become: Callable[[], NoReturn]) -> int:
    if child := os.fork():
        return child
    try:
        become()
    except (OSError, RuntimeError, ValueError) as error:
        report(error)
    finally:
        os._exit(CANNOT_START)


def _become_init(order: Order, sockets: list[str], supervisor: socket.socket) -> NoReturn:
    """The first process of a namespace ignores most signals, so the script is the second.

    When this one ends, the kernel kills all the others.
    """
    kernel.signal_on_parent_s_death(signal.SIGKILL)
    namespaces.change_root(order, _DEVICES, sockets)
    script = _fork(lambda: _become_script(order, supervisor))
    while True:
        ended, status = os.wait()
        if ended == script:
            os._exit(exit_status(status))


def _become_script(order: Order, supervisor: socket.socket) -> NoReturn:
    os.setsid()
    stdin = os.open(os.devnull, os.O_RDONLY) if order.stdin is None else order.stdin
    os.dup2(stdin, 0)
    os.close(stdin)
    os.chdir(order.cwd)
    if order.isolation == "seatbelt":
        _apply_seatbelt(order)
    elif order.isolation != "none":
        _apply_landlock_and_seccomp(order, supervisor)
    # Python ignores these two, and an ignored signal would stay so in the script.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve("/bin/sh", ["sh", "-c", order.command], order.env)


def _apply_landlock_and_seccomp(order: Order, supervisor: socket.socket) -> None:
    kernel.drop_privileges()
    write = [*order.write, *_DEVICES]
    if order.isolation == "landlock":
        landlock.restrict(order.landlock_abi, order.read, write)
    elif order.landlock_abi >= landlock.MOVES_SINCE:  # the script's own root does not need it
        landlock.restrict(order.landlock_abi, ["/"], [*write, *namespaces.PRIVATE_PATHS])
    if (listener := seccomp.install(call_rules.rules_for(order))) is not None:
        # Not `send_fds`, which imports a module: no file opens until the supervisor has this.
        descriptor = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))
        supervisor.sendmsg([b"."], [descriptor])


def _apply_seatbelt(order: Order) -> None:
    import nono_py  # only macOS has it

    allowed = nono_py.CapabilitySet()
    read = [path for path in order.read if not os.path.islink(path)]
    modes = nono_py.AccessMode
    for paths, mode in ((read, modes.READ), ([*order.write, *_DEVICES], modes.READ_WRITE)):
        for path in filter(os.path.exists, paths):
            allow = allowed.allow_path if os.path.isdir(path) else allowed.allow_file
            allow(path, mode)
    if not order.network:
        allowed.block_network()
        if order.port:
            allowed.allow_localhost_port(order.port)
    nono_py.apply(allowed)
