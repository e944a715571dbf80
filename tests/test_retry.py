import threading
import time

import pytest

from bot.concurrency import Halt, Stopped
from bot.errors import Refusal, TransientError
from bot.retry import Retry


def failing(*errors):
    """A step that raises each in turn, and then returns the number of its attempts."""
    left = list(errors)

    def step():
        if left:
            raise left.pop(0)
        return len(errors) + 1

    return step


def stopped_soon():
    halt = Halt()
    threading.Timer(0.05, halt.set, ["Enough."]).start()
    return halt


def test_pauses_double_with_some_jitter():
    pauses = []

    assert Retry(first_pause=2, sleep=pauses.append)(failing(*[TransientError("busy")] * 4)) == 5

    shares = [pause / full for pause, full in zip(pauses, (2, 4, 8, 16), strict=True)]
    assert all(0.75 <= share <= 1 for share in shares)
    assert len(set(shares)) > 1


def test_the_last_error_is_raised_without_a_pause_after_it():
    pauses, errors = [], [TransientError(f"number {n}") for n in (1, 2, 3, 4)]

    with pytest.raises(TransientError, match="number 3"):
        Retry(first_pause=1, attempts=3, sleep=pauses.append)(failing(*errors))

    assert len(pauses) == 2


def test_a_wait_that_is_asked_for_is_obeyed_up_to_the_longest_pause():
    pauses, step = [], failing(TransientError("soon", 60), TransientError("late", 61))

    with pytest.raises(TransientError, match="late"):
        Retry(first_pause=1, longest_pause=60, sleep=pauses.append)(step)

    assert pauses == [60]


def test_only_the_named_errors_are_tried_again():
    with pytest.raises(Refusal):
        Retry(first_pause=0)(failing(Refusal("no")))
    assert Retry(first_pause=0, errors=(Refusal,))(failing(Refusal("no"))) == 2


@pytest.mark.parametrize("sleep", [Halt.sleep, Halt.sleep_if_short])
def test_a_stop_ends_a_long_pause_and_the_attempts(sleep):
    retry = Retry(first_pause=100, sleep=sleep.__get__(stopped_soon()))

    with pytest.raises(Stopped, match="Enough"):
        retry(failing(TransientError("busy")))


def test_a_short_pause_can_outlast_a_stop():
    retry, began = Retry(first_pause=0.2, sleep=stopped_soon().sleep_if_short), time.monotonic()

    assert retry(failing(TransientError("busy"))) == 2
    assert time.monotonic() - began >= 0.15


def test_what_is_owed_is_tried_at_once_on_a_stop_and_patiently_after_it():
    retry = Retry(first_pause=0, sleep=stopped_soon().wait)
    began = time.monotonic()

    assert retry(failing(TransientError("away", 100), TransientError("away", 0.3))) == 3
    assert 0.3 <= time.monotonic() - began < 100
