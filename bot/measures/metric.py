"""A number that the evaluator prints, or the times in a benchmark's file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import inf
from statistics import geometric_mean

from bot.config.schema import MetricSettings
from bot.evaluate import paired_test
from bot.evaluate.benchmarks import BadBenchmarks, read_benchmarks
from bot.evaluate.metrics import read_metric
from bot.markup import code, first_few, quoted
from bot.measures.checks import Evaluator
from bot.measures.measure import Comparison, Measure
from bot.measures.trial import Fresh, Trial, part_key
from bot.roles.informant import Audience
from bot.roles.prompt_parts import section
from bot.run.candidate import BULKY, Candidate
from bot.run.findings import Finding
from bot.sandbox.finished import Finished, how_it_failed
from bot.sandbox.runner import SetupFailure

_LOSSES_BEYOND_LUCK = 5  # in a row, which noise alone gives once in 32 times
_PAIRS_FOR_A_GUARD = 12  # while the winner trails on average
_TIMES_SHOWN = 50
_SLOWER = 1.1  # than the slowest of the baseline's, for one benchmark among several
_NOISE_MARGIN = 4  # times the spread of the intact samples
_LEAST_NOISE = 0.025  # of a noisy metric, since two samples may be close by chance
_DISPLACED = "The pattern now matches a further line, so the number may not be the evaluator's own."


@dataclass(frozen=True, kw_only=True)
class Samples:
    samples: tuple[float, ...] = ()
    unit: str = ""
    problem: str = ""  # why there is none, if the output had something unclear
    part: str = ""  # of the evaluator: which of its checks printed it
    place: str | None = None  # of the match among several, if that is known
    benchmarks: dict[str, float] = field(default_factory=dict, metadata=BULKY)  # the first sample's


class _NoSample(Exception):
    pass


class Metric(Measure[Samples]):
    KEY, TITLE, RECORD, COLUMN = "metric", "Metric", Samples, "Metric"

    @property
    def keys(self) -> MetricSettings:
        assert self.options.metric is not None
        return self.options.metric

    @property
    def _first(self) -> Samples | None:
        measured = (it for it in (self.run.unjudged_seed, *self.run.candidates) if it)
        records = (self.of(one) for one in measured if one.measured_by)
        return next((record for record in records if record and record.samples), None)

    @property
    def unit(self) -> str | None:
        """As it was first printed. Every later number is converted to it."""
        return first.unit if (first := self._first) else None

    def samples(self, candidate: Candidate) -> tuple[float, ...]:
        return record.samples if (record := self.of(candidate)) else ()

    def value(self, candidate: Candidate) -> float | None:
        return paired_test.centre(samples) if (samples := self.samples(candidate)) else None

    def applies(self) -> bool:
        return self.options.metric is not None

    def take(self, trial: Trial) -> Samples:
        """From the last check that printed it at first, so that no other can stand in for it."""
        parts = [first.part] if (first := self._first) else list(self.options.evaluators)
        if trial.purpose == "holdout" or not self.options.evaluators.keys() >= set(parts):
            parts = [""]
        found = [self._printed(trial.scripts[part_key("evaluator", it)], it) for it in parts]
        taken = next((it for it in reversed(found) if it.samples), found[-1])
        usual = first.place if first and trial.purpose != "holdout" else None
        is_displaced = taken.place and usual not in (None, taken.place)
        return Samples(problem=_DISPLACED) if is_displaced else taken

    def _printed(self, ran: Finished, part: str) -> Samples:
        if self.keys.file:
            return self._written(ran, part)
        read = read_metric(ran.stdout, ran.stderr, self.keys, self.unit)
        if read.is_absent and not ran.status and self._counts_faults(part):
            return Samples(samples=(0,), part=part)
        samples = () if read.value is None else (read.value,)
        problem = ran.redact(read.problem)
        return Samples(
            samples=samples, unit=read.unit, problem=problem, part=part, place=read.place
        )

    def _written(self, ran: Finished, part: str) -> Samples:
        """The geometric mean, so that the longest benchmark does not decide alone."""
        if ran.benchmarks is None:
            return Samples(problem=ran.benchmarks_problem or "The file was not written.")
        try:
            times = read_benchmarks(ran.benchmarks, ran.redact)
        except BadBenchmarks as error:
            return Samples(problem=ran.redact(str(error)))
        mean = geometric_mean(times.values())
        return Samples(samples=(mean,), unit="s", part=part, benchmarks=times)

    def benchmarks(self, candidate: Candidate) -> dict[str, float]:
        return record.benchmarks if (record := self.of(candidate)) else {}

    def _counts_faults(self, part: str) -> bool:
        """Like `Found 3 errors`, which a tool no longer prints once there are none."""
        seed = self.run.seed if self.run.iterations else self.run.unjudged_seed
        if not (seed and self.keys.is_about_faults):
            return False
        check = Evaluator(self.run, self.profile, part=part)
        faults = check.diagnostics(seed) or check.failed_tests(seed)
        return faults > 0 and self.value(seed) == faults and not self.unit

    def check_seed(self, seed: Candidate) -> None:
        record, checks = self.of(seed), Evaluator.each(self.run, self.profile)
        if not record or record.samples or any(it.failed_tests(seed) for it in checks):
            return
        runs = [ran for check in checks if (ran := check.of(seed))]
        ran = next((it for it in reversed(runs) if it.status), runs[-1])
        if ran.status and any(path in (ran.log or ran.output) for path in seed.files):
            return  # it blames the target, which a candidate can mend
        ended = f"It {how_it_failed(ran.status, ran.output)}"
        pattern = self.keys.pattern
        missing = f"The evaluator's output for the seed has no number that matches `{pattern}`."
        if self.keys.file:
            missing = f"The evaluator left no usable benchmarks at {code(self.keys.file)}."
        raise SetupFailure(f"{missing} {record.problem or ended}", ran.output)

    def settle(
        self, new: Candidate, old: Candidate, again: Callable[[Candidate], Candidate]
    ) -> tuple[Candidate, Candidate]:
        """A candidate that trails may have been unlucky, or the head lucky."""
        if not (self.samples(new) and self.samples(old)):
            return new, old
        earlier = [self.samples(one) for one in self.run.candidates]
        is_noisy = paired_test.is_noisy(*earlier)
        is_steady = not is_noisy and any(len(samples) > 1 for samples in earlier)

        def both() -> tuple[tuple[float, ...], tuple[float, ...], MetricSettings]:
            return self.samples(new), self.samples(old), self.keys

        if not is_steady and paired_test.needs_baseline_sample(*both()):
            old = self.pooled(old, again(old))
        while paired_test.needs_another_sample(*both(), is_noisy):
            before, new = new, self.pooled(new, again(new))
            if new == before:  # it gave no metric this time
                break
        return new, old

    def pooled(self, candidate: Candidate, *others: Candidate) -> Candidate:
        samples = sum(map(self.samples, others), self.samples(candidate))
        return self.recording(candidate, replace(self.of(candidate) or Samples(), samples=samples))

    def compare(self, new: Candidate, old: Candidate) -> Comparison:
        after, before = self.value(new), self.value(old)
        if after is None or before is None:
            problem = record.problem if (record := self.of(new)) else ""
            loss = f"it gave no metric. {problem}".rstrip(". ")
            return Comparison.by(0 if after is before else -inf if after is None else inf, loss)
        if odd := self._unpaired(new, old):
            return Comparison(-inf, f"its benchmarks are not the same ones: {odd}", is_final=True)
        lead = after - before if self.keys.goal == "max" else before - after
        counts = lead and abs(lead) >= self.keys.min_delta * (1 - 1e-9)  # 0.3 - 0.1 is under 0.2
        return Comparison.by(counts and lead / abs(lead), "its metric is worse")

    def has_room(self, candidate: Candidate) -> bool:
        return True

    def _unpaired(self, new: Candidate, old: Candidate) -> str:
        """A mean falls if its slowest part is left out."""
        after, before = self.benchmarks(new), self.benchmarks(old)
        return first_few(sorted(after.keys() ^ before.keys()), 3) if after and before else ""

    def confirm(self, fresh: Fresh, decides: bool) -> Finding:
        found = self._as_a_whole(fresh, decides)
        if found.standing in ("worse", "unknown") or not self.keys.file:
            return found
        while len(fresh.pairs(self.profile)) < _LOSSES_BEYOND_LUCK and self._slower(fresh):
            fresh.another_pair(self.profile)
        for old, new in fresh.pairs(self.profile):
            if odd := self._unpaired(new, old):
                why = f"when run again, the benchmarks were not the same ones: {odd}"
                return replace(found, standing="unknown", why=why)
        slower = self._slower(fresh)
        why = f"the benchmark {first_few(slower, 3)} got slower"
        return replace(found, standing="worse", why=why) if slower else found

    def _slower(self, fresh: Fresh) -> list[str]:
        """The benchmarks that were clearly slower in every run, whatever their mean did."""
        olds, news = (
            list(map(self.benchmarks, side))
            for side in zip(*fresh.pairs(self.profile), strict=True)
        )
        return [
            name
            for name in olds[0]
            if min(it.get(name, inf) for it in news) > _SLOWER * max(it.get(name, 0) for it in olds)
        ]

    def _as_a_whole(self, fresh: Fresh, decides: bool) -> Finding:
        try:
            if decides and self.samples(fresh.old):
                return self._lead_in_pairs(fresh)
        except _NoSample:
            why = "when run again, the evaluator did not always give a metric"
            return Finding(standing="unknown", said="It was not always printed.", why=why)
        return self._no_loss(fresh)

    def _lead_in_pairs(self, fresh: Fresh) -> Finding:
        def sample(new_first: bool) -> tuple[float, float]:
            old, new = map(self.value, fresh.pair(self.profile, new_first))
            if old is None or new is None:
                raise _NoSample
            return old, new

        result = paired_test.confirm_gain(
            sample,
            self.keys,
            noisy=paired_test.is_noisy(*map(self.samples, self.run.candidates)),
            earlier=(self.samples(fresh.old), self.samples(fresh.new)),
        )
        return Finding(
            standing="better" if result.holds else "level",
            said=paired_test.describe(result, self.unit or ""),
            change=f"metric {self._amount(result.old)} → {self._amount(result.new)}",
        )

    def _amount(self, value: float) -> str:
        return f"{value:g} {self.unit or ''}".strip()

    def _no_loss(self, fresh: Fresh) -> Finding:
        """One unlucky sample does not make it worse, and a few lucky ones do not clear it."""
        while True:
            pairs = fresh.pairs(self.profile)
            old, new = (self.pooled(*side) for side in zip(*pairs, strict=True))
            said = f"Run again: {self.from_to(new, old)}."
            leads = [self.compare(new, old).lead for old, new in pairs]
            if -inf in leads:
                why = "when run again, the winner gave no metric"
                return Finding(standing="unknown", said=said, why=why)
            has_trailed = min(self.compare(fresh.new, fresh.old).lead, *leads) < 0
            is_too_soon = has_trailed and len(pairs) < _LOSSES_BEYOND_LUCK
            if max(leads) == inf or (self.compare(new, old).lead >= 0 and not is_too_soon):
                return Finding(standing="better" if min(leads) == inf else "level", said=said)
            values = [(self.value(old) or 0, self.value(new) or 0) for old, new in pairs]
            enough = 2 if len({*values}) == 1 else _LOSSES_BEYOND_LUCK
            is_last = len(pairs) >= _PAIRS_FOR_A_GUARD
            always_lost = max(leads) < 0 and len(pairs) >= enough
            if always_lost or (is_last and paired_test.shows_loss(values, self.keys)):
                return Finding(standing="worse", said=said, why="the metric got worse")
            if is_last:
                return Finding(standing="level", said=f"{said} That is within its noise.")
            fresh.another_pair(self.profile)

    def sees(self, path: str, fresh: Fresh) -> bool:
        intact, damaged = fresh.probe(self.profile, path)
        side = int(path in fresh.new.files)
        others = (pair[side] for pair in fresh.pairs(self.profile))
        pooled = self.pooled(intact, (fresh.old, fresh.new)[side], *others)
        return self.is_moved(pooled, damaged)

    def is_moved(self, intact: Candidate, damaged: Candidate) -> bool:
        """Whether damage took the number away, or moved it beyond the noise of `intact`."""
        before, after = self.value(intact), self.value(damaged)
        if before is None or after is None:
            return after is None and before is not None
        spread = max(self.samples(intact)) - min(self.samples(intact))
        noise = spread and max(spread, _LEAST_NOISE * abs(before))
        return abs(after - before) > _NOISE_MARGIN * noise

    def method(self, audience: Audience) -> str:
        if self.profile:
            return ""
        if not self.keys.pattern:
            return (
                "Once its checks pass, a candidate wins if the geometric mean of its benchmarks' "
                "times is lower, and none of them is slower."
            )
        direction = "higher" if self.keys.goal == "max" else "lower"
        return (
            f"Once its checks pass, a candidate wins if this number in the evaluator's output is "
            f"{direction}:\n{quoted('metric', self.keys.pattern)}"
        )

    def inform(self, audience: Audience, candidate: Candidate, whose: str) -> str:
        """A printed number is in the evaluator's output, for the roles that may see that."""
        times = self.benchmarks(candidate) if audience.role == "generator" else {}
        lines = [f"{seconds:.3g} s: {name}" for name, seconds in times.items()][:_TIMES_SHOWN]
        return section(f"The benchmarks' medians, on {whose}:", "times", "\n".join(lines))

    def cell(self, candidate: Candidate) -> str:
        value, record = self.value(candidate), self.of(candidate)
        return f"{value:g} {record.unit}".strip() if record and value is not None else ""
