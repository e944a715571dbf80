"""`more`: goes on with a kept run, from the version that people settled on."""

from collections.abc import Mapping
from dataclasses import replace

from bot.errors import Refusal
from bot.hosts.place import OpenedRun, Place, Records
from bot.hosts.reopening import reopen
from bot.markup import joined
from bot.run.candidate import Candidate
from bot.run.continuation import continued
from bot.run.state import Run

EXTRA_ITERATIONS_FOR_A_BOARD = 2
RESTARTED = "The target has changed since the last run, so this is a new run from your version."

# These belong to the command that gave them, and `more` does not inherit them.
_PER_COMMAND = ("iterations", "budget_usd", "variants")


def keys_for_more(recorded: Mapping[str, object], given: Mapping[str, object]) -> dict[str, object]:
    inherited = {key: value for key, value in recorded.items() if key not in _PER_COMMAND}
    # Said outright, so that the config's `variants` does not come back either.
    return {"variants": None, **inherited, **given}


def go_on(place: Place, records: Records, name: str, text: str) -> OpenedRun | None:
    """From the variant or rival of that `name`, if one is given, and with the words in `text`.

    None if the target has changed. The run's scores no longer describe it, so it takes a new run.
    """
    named = candidate_named(records.run, name) if name else None
    position = records.position()
    if position is None and named:
        raise Refusal(
            f"The target has changed since {name.upper() if name.isalpha() else name} was written. "
            "Apply it first, which merges the two, and then go on from there."
        )
    if position is None:
        return None
    run, boundary = reopen(place, records)
    if run.options.iterations == 0:
        raise Refusal("With `iterations` at 0 there is nothing more to do. Ask for `more 3`.")
    is_promoted = run.judging == "single" and run.options.judge == "board"
    iterations = run.options.iterations + (EXTRA_ITERATIONS_FOR_A_BOARD if is_promoted else 0)
    baseline = run.candidate(position.held)
    words = place.words(text, baseline.files)
    run = continued(
        run,
        min(iterations, place.settings.max_iterations),
        words=words.lasting,
        start=run.find(named.id if named else position.chosen),
        baseline=baseline,
    )
    brief = replace(run.brief, guidance=joined(run.brief.guidance, words.guidance))
    turned_down = (*run.turned_down, *position.turned_down)
    return OpenedRun(replace(run, brief=brief, turned_down=turned_down), boundary)


def candidate_named(run: Run, name: str) -> Candidate:
    """One that a person can take: an iteration by its number, or a rival or variant with files."""
    found = run.find(name)
    if found and (found.digest or name.isdecimal()):
        return found
    if found:
        raise Refusal(f"The run has no files for {name}, so it cannot be taken.")
    if not name.isalpha():
        raise Refusal(f"There is no iteration {name}. The run has 0 to {len(run.iterations) - 1}.")
    letters = ", ".join(one.id[-1].upper() for one in run.variants if one.digest)
    raise Refusal(f"There is no variant {name.upper()}. The run has {letters or 'no variants'}.")
