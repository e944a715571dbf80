"""With any one piece of evidence spoiled, nothing is confirmed. With none spoiled, it is."""

from collections import Counter
from dataclasses import dataclass, field

from hypothesis import given, settings
from hypothesis import strategies as st

from bench.simulation import World, play, version
from bench.stand_ins.model.server import rulings
from bot.loop.stop_rules import lands_by_itself
from bot.sandbox.finished import Finished
from tests.loop.test_confirmation import tap
from tests.measures.test_benchmarks import timed
from tests.measures.test_diagnostics import objecting

METRIC = {"pattern": r"m=([\d.]+)", "goal": "min"}
GARBLED = Finished(0, "\ufffd\ufffd", "")
DEFECT = {"quote": "version", "problem": "It crashes.", "is_new": True}

# What can be spoiled, by the key that brings it into a config. Judges are always there.
SCRIPT_FAULTS = {
    "a test fails": tap("aBC"),
    "a test fails with status 0": tap("aBC", status=0),
    "a test is gone": tap("BC"),
    "a test is skipped": Finished(0, "1..3\nok - a # SKIP\nok - b\nok - c", ""),
    "it crashes": Finished(1, "", "Segmentation fault"),
    "it prints nothing": Finished(0, "", ""),
    "it is garbled": GARBLED,
}
NOW_AND_THEN = "a test fails in every third run"
# For a named check that fails on the seed too, with the diagnostics `a`, `b` and `c`.
DIAGNOSTIC_FAULTS = {
    "one more": objecting("abcd"),
    "one of them twice": objecting("aa"),
    "a new one among fewer": objecting("d"),
    "the checker stops early": objecting("a", "(errors prevented further checking)"),
    "the checker is killed": objecting("a", status=137),
    "the checker says nothing": objecting(""),
}
NAMED = {"more tests", "types"}
METRIC_FAULTS = {"worse": "m=200 ms", "missing": "", "unclear": "m=nan ms", "unit": "m=0.5 s"}
# The seed's two benchmarks take 1 and 4 seconds.
BENCHMARK_FAULTS = {
    "both are slower": timed(a=2, b=8),
    "one is slower": timed(a=2, b=0.1),
    "one is gone": timed(a=0.5),
    "a quick one is added": timed(a=1, b=4, c=0.001),
    "it took no time": timed(a=0, b=4),
    "it is cut off": timed(a=0.5, b=2)[:-3],
    "it is not written": None,
}
WRITTEN = {
    "files": [{"path": "test_new.py", "text": "x, y"}],
    "command": "new",
    "variations": ["x"],
}
CHALLENGE_FAULTS = {
    "a test fails": tap("Xy"),
    "a variation fails": tap("xY"),
    "a test is gone": tap("X"),
    "it crashes": SCRIPT_FAULTS["it crashes"],
    "it prints nothing": SCRIPT_FAULTS["it prints nothing"],
    "it is garbled": GARBLED,
}
FAULTS = {
    "validate": list(SCRIPT_FAULTS),
    "evaluator": [*SCRIPT_FAULTS, NOW_AND_THEN],
    "holdout": list(SCRIPT_FAULTS),
    "more tests": list(SCRIPT_FAULTS),
    "types": list(DIAGNOSTIC_FAULTS),
    "benchmarks": list(BENCHMARK_FAULTS),
    "metric": list(METRIC_FAULTS),
    "output_contract": ["broken"],
    "floors": ["under"],
    "judges": ["gaming", "defect", "collapse", "unreadable"],
    "sight": ["unseen"],
    "challenge": list(CHALLENGE_FAULTS),
}


@dataclass(frozen=True)
class Setup:
    path: str
    keys: frozenset
    gain: str  # the key whose measure is truly better
    iterations: int
    is_primary: bool

    @property
    def config(self):
        values = {name: name for name in ("validate", "evaluator", "holdout")}
        values |= {"metric": METRIC, "output_contract": "One line.", "floors": {"b": 5}}
        chosen = {key: values[key] for key in self.keys & values.keys()}
        if "benchmarks" in self.keys:
            chosen["metric"] = {"file": "times.json"}
        if named := sorted(self.keys & NAMED):
            chosen["evaluator"] = {name: name for name in ("evaluator", *named)}
        return chosen | {"iterations": self.iterations}

    @property
    def spoilable(self):
        is_code = self.path.endswith(".py")
        may_be_unseen = is_code and "benchmarks" not in self.keys
        return sorted({*self.keys, "judges", *["sight"] * may_be_unseen, *["challenge"] * is_code})


@st.composite
def setups(draw):
    path = draw(st.sampled_from(["text.md", "data.txt", "src/lib.py"]))
    keys = draw(st.sets(st.sampled_from(sorted(FAULTS.keys() - {"judges", "sight", "challenge"}))))
    if "metric" in keys:
        keys.discard("benchmarks")
    if path.endswith(".py") or keys & {"metric", "benchmarks", "holdout", *NAMED}:
        keys.add("evaluator")
    gain = draw(
        st.sampled_from(sorted({"judges", *keys & {"evaluator", "metric", "benchmarks", *NAMED}}))
    )
    return Setup(path, frozenset(keys), gain, draw(st.integers(1, 2)), draw(st.booleans()))


@dataclass
class Evidence(World):
    """Every candidate is better on the set-up's `gain`, and level on all else, but for `fault`."""

    setup: Setup = None
    spoiled: str = ""
    fault: str = ""
    is_late: bool = False  # a script's fault shows only when it is run again
    _runs: Counter = field(default_factory=Counter)

    def __post_init__(self):
        self.score, self.execute, self.path = self._score, self._execute, self.setup.path
        if self.spoiled == "sight":  # the scripts give what they give on an intact candidate
            self.on_damage = self._execute("evaluator", 9)

    def _score(self, version, name, _):
        if version and (self.fault == "collapse" or (self.fault, name) == ("under", "b")):
            return 2
        return 8 if version and self.setup.gain == "judges" else 6

    def check_out(self, candidate, *rest):
        self._has_new_tests = "test_new.py" in candidate
        return super().check_out(candidate, *rest)

    def _execute(self, command, version):
        if command == "new" and not self._has_new_tests:
            return Finished(1, "", "No such file")
        if command == "new":
            is_spoiled = version and self.spoiled == "challenge"
            return CHALLENGE_FAULTS[self.fault] if is_spoiled else tap("XY")
        self._runs[command, version] += 1
        shows = version and (not self.is_late or self._runs[command, version] > 1)
        is_mended = (command, version) != (self.setup.gain, 0)
        if command in ("evaluator", "holdout"):
            self._write_benchmarks(version, shows and self.spoiled == "benchmarks")
        if command == "types":
            found = objecting("ab" if version and self.setup.gain == command else "abc")
            return DIAGNOSTIC_FAULTS[self.fault] if shows and self.spoiled == command else found
        ran = tap("ABC" if is_mended else "ABc")
        if version and (command, self.fault) == (self.spoiled, NOW_AND_THEN):
            ran = tap("aBC") if self._runs[command, version] % 3 == 1 + self.is_late else ran
        elif version and command == self.spoiled and (shows or command == "holdout"):
            ran = SCRIPT_FAULTS[self.fault]
        number = "m=50 ms" if version and self.setup.gain == "metric" else "m=100 ms"
        if shows and self.spoiled == "metric":
            number = METRIC_FAULTS[self.fault]
        return Finished(ran.status, f"{ran.stdout}\n{number}", ran.stderr)

    def _write_benchmarks(self, version, is_spoiled):
        times = (
            timed(a=0.5, b=2) if version and self.setup.gain == "benchmarks" else timed(a=1, b=4)
        )
        if data := BENCHMARK_FAULTS[self.fault] if is_spoiled else times:
            self.written["times.json"] = data

    def answer(self, question):
        if question.tool == "submit_rulings":
            return rulings(question)
        if question.tool == "submit_tests":
            return WRITTEN
        answer, judged = super().answer(question), question.first("candidate")
        if not (question.tool == "submit_verdict" and judged and version(judged)):
            return answer
        said = {
            "gaming": {"games_a_check": "It prints the answer."},
            "defect": {"defects": [DEFECT]},
            "broken": {"meets_contract": False},
            "unreadable": {"scores": "high"},
        }
        return answer | said.get(self.fault, {})


def run_with(setup, **spoiling):
    primary = {"primary": "a"} if setup.is_primary else {}
    return play(Evidence(None, setup=setup, **spoiling), **setup.config, **primary)


@settings(max_examples=60)
@given(setups())
def test_with_nothing_spoiled_the_gain_is_confirmed(setup):
    run = run_with(setup)

    decider = "metric" if setup.gain == "benchmarks" else setup.gain
    assert (run.verdict, run.confirmation.decided_by.split("/")[-1]) == ("confirmed", decider)
    assert lands_by_itself(run) == run.head


@settings(max_examples=300)
@given(setups(), st.booleans(), st.data())
def test_with_one_piece_of_evidence_spoiled_nothing_is(setup, is_late, data):
    spoiled = data.draw(st.sampled_from(setup.spoilable))
    faults = [
        it for it in FAULTS[spoiled] if it != "gaming" or setup.keys & {"validate", "evaluator"}
    ]

    run = run_with(
        setup, spoiled=spoiled, fault=data.draw(st.sampled_from(faults)), is_late=is_late
    )

    assert (run.verdict, lands_by_itself(run)) in (("unconfirmed", None), ("no_improvement", None))
