"""Which system calls a script may make, which fail, and which its supervisor is asked about."""

import errno
import os
import socket

from bot.sandbox.supervisor import file_changes, landlock, moves, processes
from bot.sandbox.supervisor.order import Order
from bot.sandbox.supervisor.seccomp import ALLOW, ASK_SUPERVISOR, Argument, Rule, fail

_DENY = fail(errno.EPERM)
# The user's keyrings and the kernel's log belong to no namespace, and io_uring passes no filter.
_NEVER = ("add_key", "keyctl", "request_key", "syslog", "io_uring_setup")
_SHARED_MEMORY_AND_QUEUES = """
    shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink
""".split()  # noqa: SIM905
_EXTENDED_ATTRIBUTES = """
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr
""".split()  # noqa: SIM905
# File systems' own ioctls, as `chattr` uses, work on a file that is open only for reading.
_FILE_SYSTEM_IOCTLS = (ord("f"), ord("v"), ord("X"), ord("r"), 0x94, 0xF5)
_F_SETOWN, _F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP = 8, 15, 0x8901, 0x8902
_SOCKET_TYPE = 0xF


def rules_for(order: Order) -> list[Rule]:
    rules = [Rule(name, _DENY) for name in _NEVER]
    internet = [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK]
    if order.isolation == "namespaces":  # which some other families, such as vsock, lead out of
        return rules + _only_sockets_of([socket.AF_UNIX, *internet])
    if not order.network:
        rules.append(Rule("socket", ASK_SUPERVISOR, Argument(0, socket.AF_INET)))
    rules += _only_sockets_of(internet if order.network else [])
    # One of a pair of datagram sockets could still send to any address.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        rules.append(Rule("socketpair", ALLOW, Argument(1, kind, _SOCKET_TYPE)))
    rules += [Rule(name, _DENY) for name in ("socketpair", *_SHARED_MEMORY_AND_QUEUES)]
    if order.landlock_abi < landlock.MOVES_SINCE:
        rules += [Rule(name, ASK_SUPERVISOR) for name in moves.CALLS]
    return rules + _about_files() + _about_processes(order.landlock_abi)


def _only_sockets_of(families: list[socket.AddressFamily]) -> list[Rule]:
    allowed = [Rule("socket", ALLOW, Argument(0, family)) for family in families]
    return [*allowed, Rule("socket", _DENY)]


def _about_files() -> list[Rule]:
    rules = [Rule(name, ASK_SUPERVISOR) for name in file_changes.CALLS]
    rules += [Rule(name, fail(errno.EOPNOTSUPP)) for name in _EXTENDED_ATTRIBUTES]
    for kind in _FILE_SYSTEM_IOCTLS:
        rules.append(Rule("ioctl", fail(errno.ENOTTY), Argument(1, kind << 8, 0xFF00)))
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file that is not opened for writing be truncated.
        for mode in (os.O_RDONLY, os.O_ACCMODE):
            truncates = Argument(flags, mode | os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC)
            rules.append(Rule(name, _DENY, truncates))
        reads = Argument(flags, os.O_RDONLY, os.O_ACCMODE | os.O_CREAT | os.O_PATH)
        rules.append(Rule(name, ASK_SUPERVISOR, reads))  # in case it is in /proc
    return [*rules, Rule("openat2", fail(errno.ENOSYS))]  # a filter cannot see its flags


def _about_processes(landlock_abi: int) -> list[Rule]:
    names = list(processes.CHANGING_CALLS)
    rules = [Rule(name, ALLOW, Argument(0, 0)) for name in names]  # 0 is the caller itself
    names += processes.PRIORITY_CALLS
    if landlock_abi < landlock.SCOPES_SINCE:
        names += processes.SIGNALLING_CALLS
        # These choose a process for the kernel to signal.
        rules += [Rule("fcntl", _DENY, Argument(1, each)) for each in (_F_SETOWN, _F_SETOWN_EX)]
        rules += [Rule("ioctl", _DENY, Argument(1, each)) for each in (_FIOSETOWN, _SIOCSPGRP)]
    return rules + [Rule(name, ASK_SUPERVISOR) for name in names]
