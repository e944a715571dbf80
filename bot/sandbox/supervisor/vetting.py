"""Answers the system calls that a script without namespaces has to ask about."""

import contextlib
import errno
import fcntl
import signal
import threading

from bot.sandbox.supervisor import file_changes, kernel, moves, processes
from bot.sandbox.supervisor.request import SystemCall

_SET_FLAGS, _WAKE_ON_THE_SAME_PROCESSOR = 0x40082104, 1


class Vetting(threading.Thread):
    def __init__(self, listener: int, writable: list[str]) -> None:
        super().__init__(daemon=True)
        self._listener = listener
        self._writable = writable
        self.refused_a_socket = False

    def run(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        kernel.drop_privileges()  # so that it can do nothing for a script that the script could not
        with contextlib.suppress(OSError):  # it is only quicker, and came with Linux 6.6
            fcntl.ioctl(self._listener, _SET_FLAGS, _WAKE_ON_THE_SAME_PROCESSOR)
        while True:
            # The first means that the caller was interrupted, or is dead.
            with contextlib.suppress(FileNotFoundError, InterruptedError):
                request = SystemCall(self._listener)
                try:
                    self._answer(request)
                except OSError as error:
                    request.fail(error.errno or errno.EPERM)

    def _answer(self, request: SystemCall) -> None:
        if request.call in ("open", "openat"):
            processes.open_for_reading(request)
        elif request.call in file_changes.CALLS:
            file_changes.carry_out(request, self._writable)
        elif request.call in moves.CALLS:
            moves.carry_out(request, self._writable)
        elif request.call == "socket":
            self.refused_a_socket = True
            request.fail(errno.EPERM)
        else:
            processes.vet_target(request)
