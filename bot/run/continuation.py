"""Makes an ended run ready for more iterations."""

from dataclasses import replace

from bot.config.schema import Options
from bot.run.candidate import Candidate
from bot.run.instructions import read_instructions, with_instructions
from bot.run.state import Run

# The keys that may change in the middle of a run. Any other bears on what was measured.
_FREE = {
    *("paths", "protect", "holdout_paths", "scope", "max_growth", "criteria", "primary", "floors"),
    *("background", "search_space", "guides", "iterations", "candidates", "variants", "until"),
    *("judge", "panel", "confirm", "challenge", "agency", "preflight", "timeout", "network", "env"),
    *("model", "judge_model", "case_model", "effort", "budget_usd", "apply", "run_branch", "gate"),
}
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


def changed_measure(now: Options, recorded: Options) -> str | None:
    """A key that has changed, so that what was measured before no longer compares."""
    if now.cases and now.case_models[0] != recorded.case_models[0]:
        return "case_model" if now.case_model or recorded.case_model else "model"
    fixed = (name for name in Options.model_fields if name not in _FREE)
    changed = (name for name in fixed if getattr(now, name) != getattr(recorded, name))
    return next((Options.model_fields[name].alias or name for name in changed), None)
