"""Hears SIGINT and SIGTERM, whatever the main thread is doing."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def on_interrupt(react: Callable[[], None]) -> Iterator[None]:
    """Within the block, each such signal calls `react`, off the main thread.

    A handler would not do. Python runs it on the main thread, which sleeps on if the kernel gives
    the signal to another. The wakeup descriptor is written by the thread that has it.
    """
    woken, waking = socket.socketpair()
    waking.setblocking(False)

    def listen() -> None:
        with woken:
            while number := woken.recv(1):
                if ord(number) in _INTERRUPTS:
                    react()

    threading.Thread(target=listen, daemon=True).start()
    with waking, ExitStack() as undo:
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(waking.fileno()))
        for number in _INTERRUPTS:
            undo.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield
