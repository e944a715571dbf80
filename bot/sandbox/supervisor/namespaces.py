"""Gives a script a root, processes, a loopback, shared memory and terminals of its own."""

import contextlib
import fcntl
import os
import socket
import stat
import struct

from bot.sandbox.supervisor import kernel, landlock
from bot.sandbox.supervisor.order import Order, is_within

PRIVATE_PATHS = ["/dev/shm", "/dev/pts"]
_LINKS = {
    "/dev/ptmx": "pts/ptmx",
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "fd/0",
    "/dev/stdout": "fd/1",
    "/dev/stderr": "fd/2",
}
_BROUGHT_IN_PIECES = ("/etc", "/usr")  # to leave out the secrets in them
_OLD_ROOT, _EMPTY = "/.old", "/var/empty"
_NEW_MOUNTS, _NEW_IPC, _NEW_USER = 0x20000, 0x8000000, 0x10000000
_NEW_PROCESSES, _NEW_NETWORK = 0x20000000, 0x40000000
_MS_NOSUID, _MS_NODEV, _MS_NOEXEC, _MS_BIND, _MS_REC, _MS_PRIVATE = 2, 4, 8, 4096, 16384, 1 << 18
_MNT_DETACH, _AT_RECURSIVE, _READ_ONLY = 2, 0x8000, 1
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def sockets_in(directories: list[str]) -> list[str]:
    """Those that a process has bound. A read-only mount does not stop a connection to one."""
    with open("/proc/net/unix", "rb") as table:
        names = {os.fsdecode(row.rstrip(b"\n").split(None, 7)[-1]) for row in table if b" /" in row}
    return [path for path in map(os.path.realpath, names) if is_within(path, directories)]


def enter(network: bool) -> None:
    """The caller keeps its user and group. Its next child is the first of the new processes."""
    user, group = os.geteuid(), os.getegid()
    kernel.call("unshare", _NEW_USER | _NEW_PROCESSES | _NEW_IPC | (0 if network else _NEW_NETWORK))
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    if not network:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def change_root(order: Order, devices: list[str], sockets: list[str]) -> None:
    """Afterwards nothing is there but the order's paths, with `sockets` covered."""
    kernel.call("unshare", _NEW_MOUNTS)
    kernel.call("mount", None, "/", None, _MS_REC | _MS_PRIVATE, None)
    # Any directory would do: the pivot takes the new root off it again.
    _mount_new("tmpfs", order.write[0], "mode=755")
    os.mkdir(order.write[0] + _OLD_ROOT)
    kernel.call("pivot_root", order.write[0], order.write[0] + _OLD_ROOT)
    os.chdir("/")

    _mount_new("proc", "/proc", "", _MS_NODEV | _MS_NOEXEC)
    _mount_new("tmpfs", "/dev/shm", f"size={order.memory_mb}m", _MS_NODEV)
    _mount_new("devpts", "/dev/pts", "newinstance,ptmxmode=0666,max=256")
    for name, target in _LINKS.items():
        os.symlink(target, name)
    os.mkdir("/tmp")
    os.makedirs(_EMPTY)
    read = [path for path in order.read if not is_within(path, order.write)]
    safe = _safe_from_sockets(order)
    for path in sorted({*read, *order.write, *devices}):
        _bring(path, needs_overlay=not is_within(path, safe))
    for path in filter(os.path.exists, sockets):
        if stat.S_ISSOCK(os.stat(path).st_mode) and not is_within(path, order.write):
            kernel.call("mount", "/dev/null", path, None, _MS_BIND, None)
    kernel.call("umount2", _OLD_ROOT, _MNT_DETACH)
    os.rmdir(_OLD_ROOT)

    _set_attributes("/", _AT_RECURSIVE, add=_READ_ONLY)
    for path in filter(os.path.exists, [*order.write, *PRIVATE_PATHS]):
        _set_attributes(path, 0, remove=_READ_ONLY)


def _mount_new(kind: str, path: str, options: str, flags: int = 0) -> None:
    os.makedirs(path, exist_ok=True)
    kernel.call("mount", kind, path, kind, _MS_NOSUID | flags, options or None)


def _safe_from_sockets(order: Order) -> list[str]:
    """Where a directory needs no overlay of its own, since a hundred of them would be slow."""
    if order.landlock_abi >= landlock.SOCKETS_SINCE:
        return ["/"]
    safe = list(order.write)
    for top in _BROUGHT_IN_PIECES:
        is_read_only = not any(is_within(path, [top]) for path in order.write)
        if is_read_only and _overlay(_OLD_ROOT + top, _OLD_ROOT + top):
            safe.append(top)
    return safe


def _bring(path: str, needs_overlay: bool) -> None:
    """From the old root to the same place in the new one."""
    source = _OLD_ROOT + path
    try:
        mode = os.lstat(source).st_mode
    except OSError:  # it is not there, or not for this user
        return
    try:
        _make_like(source, mode, path)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path))
        _make_like(source, mode, path)
    if stat.S_ISLNK(mode) or (needs_overlay and stat.S_ISDIR(mode) and _overlay(source, path)):
        return
    kernel.call("mount", source, path, None, _MS_BIND | _MS_REC, None)


def _make_like(source: str, mode: int, path: str) -> None:
    """Nothing is asked first, since there are hundreds and most are new."""
    with contextlib.suppress(FileExistsError):
        if stat.S_ISLNK(mode):
            os.symlink(os.readlink(source), path)
        elif stat.S_ISDIR(mode):
            os.mkdir(path)
        else:
            os.mknod(path)


def _overlay(source: str, path: str) -> bool:
    """Through an overlay no socket can be reached, not even one that is bound later."""
    try:
        os.chdir(source)  # so that its name needs no escaping
        _mount_new("overlay", path, f"lowerdir=.:{_EMPTY}")
    except OSError:  # it holds another mount, or its file system cannot be a layer
        return False
    finally:
        os.chdir("/")
    return True


def _set_attributes(path: str, flags: int, add: int = 0, remove: int = 0) -> None:
    change = struct.pack("QQQQ", add, remove, 0, 0)
    kernel.call("mount_setattr", kernel.AT_FDCWD, path, flags, change, len(change))
