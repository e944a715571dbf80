"""Confirms a gain that judges decided, with readers who do not know which version is new."""

from statistics import fmean

from bot.loop.context import LoopContext
from bot.loop.fresh_measurements import FreshMeasurements, GotWorse
from bot.roles.comparison import BlindReader, Reading
from bot.run.ranking import Factor
from bot.run.state import Run

REQUIRED_GAIN = 0.5
TOLERATED_FALL = 2  # of the composite; from here on a gain of any kind is held
CALLS_PER_ORDER = 2
CALLS_PER_ORDER_ON_PRIMARY = 4  # one criterion is noisier than the mean of several

Finding = tuple[bool, str]  # whether the gain holds, and what was seen
Readings = list[tuple[Reading, Reading]]  # of the old and the new


def read_blind(
    run: Run, factor: Factor | None, fresh: FreshMeasurements, context: LoopContext
) -> Finding:
    """`factor` is None if the two were never judged alike, and then any kind of gain will do."""
    only = run.options.primary if factor == "primary" else None
    reader = BlindReader(
        context.reader, run.brief, context.boundary, [only] if only else list(run.options.criteria)
    )
    first = second = (run.baseline, run.head)
    if run.options.mode != "judge":  # readers must not get the very output that won
        first, second = fresh.pair(), fresh.pair()
    readings = reader.read(first, second, CALLS_PER_ORDER_ON_PRIMARY if only else CALLS_PER_ORDER)
    before = name_of_baseline(run)
    if factor == "contract":
        agreeing = sum(new.meets_contract and not old.meets_contract for old, new in readings)
        return agreeing == len(readings), (
            f"In {agreeing} of {len(readings)} blind comparisons, the winner met the contract "
            f"and {before} did not."
        )
    if sum(new.meets_contract - old.meets_contract for old, new in readings) < 0:
        raise GotWorse(f"read blind, the winner met the contract less often than {before}")
    leads = [_instruction_lead(old, new) for old, new in readings]
    if 2 * sum(lead < 0 for lead in leads) >= len(leads):
        raise GotWorse(f"read blind, the winner met fewer instructions than {before}")
    old, new = (fmean(reading.score for reading in side) for side in zip(*readings, strict=True))
    what = f"{len(readings)} blind comparisons" + (f" on {only}" if only else "")
    averages = f"{before} averaged {old:.1f} and the winner {new:.1f}"
    ahead = sum(lead > 0 for lead in leads)
    if factor in ("instructions", None) and ahead >= len(leads) - 1:
        if old - new >= TOLERATED_FALL - 1e-9:
            raise GotWorse(f"in {what}, {averages}")
        scores = f" In them, {averages}." if run.options.criteria else ""
        return (
            True,
            f"In {ahead} of {what}, the winner met more instructions than {before}.{scores}",
        )
    doubt = f" Only {ahead} found more instructions met." if factor == "instructions" else ""
    return new - old >= REQUIRED_GAIN - 1e-9 and not run.options.cases, (
        f"In {what}, {averages}: {new - old:+.2f}, where {REQUIRED_GAIN:+.1f} confirms.{doubt}"
    )


def name_of_baseline(run: Run) -> str:
    return f"iteration {run.baseline.id}" if run.baseline.n else "the seed"


def _instruction_lead(old: Reading, new: Reading) -> int:
    return sum(new.meets[n] - old.meets[n] for n in new.meets.keys() & old.meets.keys())
