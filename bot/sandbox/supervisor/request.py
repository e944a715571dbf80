"""One system call that a script waits in, until its supervisor answers."""

import ctypes
import errno
import fcntl
import os
import struct

from bot.sandbox.supervisor import kernel

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("QIIiIQ6q")
_CONTINUE = 1
_PATH_BYTES = 4096
_NAMES = {number: name for name, number in kernel.NUMBERS.items()}


class SystemCall:
    def __init__(self, listener: int) -> None:
        """Waits for the next one."""
        self._listener = listener
        fields = _NOTIFICATION.unpack(fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size)))
        self._id: int = fields[0]
        self.thread: int = fields[1]
        self.call = _NAMES[fields[3]]
        self.arguments: tuple[int, ...] = fields[6:]

    def integer(self, position: int) -> int:
        """An argument that is an `int` in C, whose upper half the kernel ignores."""
        return ctypes.c_int(self.arguments[position]).value

    def descriptor(self, position: int | None) -> str:
        """The path in `/proc` of a descriptor. With none, that of the working directory."""
        number = kernel.AT_FDCWD if position is None else self.integer(position)
        return f"/proc/{self.thread}/" + ("cwd" if number == kernel.AT_FDCWD else f"fd/{number}")

    def memory(self, position: int, size: int) -> bytes:
        """Up to `size` bytes from where an argument points."""
        handle = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(handle, size, self.arguments[position])
        finally:
            os.close(handle)

    def path(self, position: int) -> str:
        text, end, _ = self.memory(position, _PATH_BYTES).partition(b"\0")
        if not end:
            raise OSError(errno.ENAMETOOLONG, "the path has no end")
        return os.fsdecode(text)

    def succeed(self) -> None:
        self._answer(0, 0, 0)

    def fail(self, number: int) -> None:
        self._answer(0, -number, 0)

    def leave_to_the_kernel(self) -> None:
        """Never on the strength of what `memory` held, which the script can change by now."""
        self._answer(0, 0, _CONTINUE)

    def give(self, handle: int, flags: int) -> None:
        """Answer with a copy of one of the supervisor's descriptors."""
        addition = bytearray(struct.pack("QIIII", self._id, 0, handle, 0, flags & os.O_CLOEXEC))
        self._answer(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, addition), 0, 0)

    def _answer(self, value: int, error: int, flags: int) -> None:
        fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, value, error, flags))
