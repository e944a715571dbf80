"""Makes an ended run ready for more iterations."""

from dataclasses import replace

from bot.run.candidate import Candidate
from bot.run.instructions import read_instructions, with_instructions
from bot.run.state import Run

_FAULTS = ("guards", "sight", "objections")  # as against too little proof


def continued(
    run: Run,
    iterations: int,
    *,
    words: str = "",
    start: Candidate | None = None,
    baseline: Candidate,
) -> Run:
    """`start` is a person's choice of head, and `baseline` is what their files hold now.

    With `variants` in the run's options, it makes one iteration of variants instead.
    """
    letters = {one.id[-1]: one.id for one in run.variants}
    added = (replace(it, given_at=len(run.iterations)) for it in read_instructions(words, letters))
    instructions = with_instructions(run.brief.instructions, added)
    run = run.choosing(start) if start else run
    return replace(
        run,
        status="running",
        verdict=None,
        confirmation=None,
        shortfalls={},
        earlier_shortfalls={
            name: found
            for name, found in run.shortfalls.items()
            if name == run.head_id != baseline.id and found.missing in _FAULTS
        },
        counterexamples={} if words.strip() else run.counterexamples,  # words may ask for that
        survey=None,
        listings=(),
        ending_output="",
        ending="",
        planned=len(run.iterations) - 1 + (1 if run.options.variants else iterations),
        resumed_at=len(run.iterations),
        has_new_words=bool(words.strip()),
        baseline_id=baseline.id,
        spent_before=run.usage.cost_usd,
        brief=replace(run.brief, instructions=instructions),
    )
