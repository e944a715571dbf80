"""Gives the calling process a loopback, `/dev/shm` and terminals of its own. Linux only.

Run as a script, it exits with 0 if this machine allows that.
"""

import ctypes
import errno
import fcntl
import os
import platform
import socket
import struct
from pathlib import Path
from typing import Any

PRIVATE_PATHS = ("/dev/shm", "/dev/pts", "/dev/ptmx", "/dev/tty")
_NEW_USER, _NEW_MOUNTS, _NEW_NETWORK = 0x10000000, 0x20000, 0x40000000
_MS_NOSUID, _MS_NODEV, _MS_BIND = 2, 4, 4096
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
# The architecture as seccomp names it, and the number of its `socket` call.
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _FIRST_X32_CALL = 425, 0x40000000


def enter(private_network: bool, shared_memory_mb: int) -> None:
    """The process must have one thread. It keeps its user and group."""
    user, group = os.geteuid(), os.getegid()
    libc("unshare", _NEW_USER | _NEW_MOUNTS | (_NEW_NETWORK if private_network else 0))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _mount("tmpfs", "/dev/shm", _MS_NOSUID | _MS_NODEV, f"size={shared_memory_mb}m")
    _mount("devpts", "/dev/pts", _MS_NOSUID, "newinstance,ptmxmode=0666,max=256")
    _mount("/dev/pts/ptmx", "/dev/ptmx", _MS_BIND)
    if private_network:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        _allow_only_namespaced_sockets()


def libc(function: str, *arguments: Any) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function} failed")


def _mount(source: str, target: str, flags: int, options: str = "") -> None:
    name = source.encode()  # also the file system's type, which a bind mount ignores
    libc("mount", name, target.encode(), name, ctypes.c_ulong(flags), options.encode())


def _allow_only_namespaced_sockets() -> None:
    """Some families, such as vsock, lead out of a network namespace. So may io_uring's sockets."""
    architecture, socket_call = _MACHINES[platform.machine()]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    allow, deny = (answer, 0, 0, 0x7FFF0000), (answer, 0, 0, 0x50000 | errno.EPERM)
    families = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)
    # Each step is an operation, the steps to skip if true, those to skip if false, and a value.
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, architecture), deny, (load, 0, 0, 0)]
    steps += [(if_at_least, 0, 1, _FIRST_X32_CALL), deny, (if_equal, 0, 1, _IO_URING_SETUP), deny]
    steps += [(if_equal, 1, 0, socket_call), allow, (load, 0, 0, 16)]
    for family in families:
        steps += [(if_equal, 0, 1, family), allow]
    steps.append(deny)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, program, 0, 0)


if __name__ == "__main__":
    enter(private_network=True, shared_memory_mb=1)
