from operator import attrgetter
from unittest.mock import Mock

import pytest

from bot.concurrency import spawn
from bot.pulls.pull_clone import PullClone
from tests.support.faults import Gate


def clone_that_calls(wait):
    git = Mock(
        fetch=lambda *refs: wait() or ["a" * 40] * len(refs),
        remote_refs=lambda *patterns: wait() or [],
    )
    return PullClone(git, Mock(number=1), "main", Mock(), "")


@pytest.mark.parametrize("read", [attrgetter("head.commit"), attrgetter("runs")])
def test_a_clone_that_waits_for_its_remote_holds_up_no_other(read):
    gate = Gate()
    stalled = spawn(lambda: read(clone_that_calls(gate.hold)))
    gate.wait()

    try:
        found = spawn(lambda: read(clone_that_calls(lambda: None))).result(timeout=10)
    finally:
        gate.open()

    assert stalled.result() == found
