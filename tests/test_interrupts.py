import signal
import threading

import pytest

from bot.concurrency import spawn
from bot.interrupts import on_interrupt
from tests.support.waiting import PATIENCE_SECONDS


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_another_thread_is_heard_while_the_main_one_sleeps(number):
    heard = threading.Event()

    def interrupt_and_wait():
        signal.pthread_kill(threading.get_ident(), number)
        return heard.wait(PATIENCE_SECONDS)

    with on_interrupt(heard.set):
        assert spawn(interrupt_and_wait).result()


def test_other_signals_are_not_interrupts_and_the_handlers_are_put_back():
    heard, usual = threading.Semaphore(0), signal.getsignal(signal.SIGINT)
    before = signal.signal(signal.SIGUSR1, lambda *_: None)

    with on_interrupt(heard.release):
        signal.raise_signal(signal.SIGUSR1)
        signal.raise_signal(signal.SIGINT)
        assert heard.acquire(timeout=PATIENCE_SECONDS)
        assert not heard.acquire(timeout=0.1)

    signal.signal(signal.SIGUSR1, before)
    assert signal.getsignal(signal.SIGINT) == usual
    assert signal.set_wakeup_fd(-1) == -1
