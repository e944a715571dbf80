from dataclasses import dataclass

from bot.cached import cached_property
from bot.concurrency import spawn
from tests.loop.test_confirmation import PASSES, once, rising, scripted
from tests.support.faults import Gate


@dataclass(frozen=True)
class Slow:
    work: object

    @cached_property
    def value(self):
        return self.work()


def test_two_threads_work_a_value_out_once():
    gate, calls = Gate(), []
    slow = Slow(lambda: calls.append(1) or gate.hold() or "done")
    first = spawn(lambda: slow.value)
    gate.wait()
    second = spawn(lambda: slow.value)

    gate.open()

    assert (first.result(), second.result(), calls) == ("done", "done", [1])


def test_one_run_s_slow_script_holds_up_no_other_run():
    gate, slow = Gate(), scripted(rising, test=([PASSES], [PASSES]))
    slow.execute = lambda *_: gate.hold() or PASSES
    stalled = spawn(lambda: once(slow))
    gate.wait()

    try:
        other = spawn(lambda: once(scripted(rising, test=([PASSES], [PASSES])))).result(timeout=60)
    finally:
        gate.open()

    assert (other.verdict, stalled.result().verdict) == ("confirmed", "confirmed")
