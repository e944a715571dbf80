"""What judges have held against a change. The other judges' silence outvotes none of it."""

from collections.abc import Iterator

from bot.run.candidate import Candidate
from bot.run.judgement import Defect
from bot.run.state import Run


def objections_to(candidate: Candidate, run: Run) -> list[str]:
    """Those to its forebears too, since a later judge may overlook what is still there."""
    steps = run.steps_to(candidate)
    return list(dict.fromkeys(it for one in steps for it in _raised(one, candidate, run.baseline)))


def _raised(step: Candidate, candidate: Candidate, baseline: Candidate) -> Iterator[str]:
    before, then, now = (
        " ".join("\n".join(one.files.values()).split()) for one in (baseline, step, candidate)
    )

    def stands(defect: Defect) -> bool:
        quote = " ".join(defect.quote.split())
        is_brought = defect.is_new or (quote in then and quote not in before)
        is_mended = quote in then and quote not in now
        return is_brought and not is_mended

    for judged in filter(None, (step.judgement, step.rejudged)):
        yield from judged.charges
        defects = (defect for opinion in judged.opinions for defect in opinion.defects)
        yield from (f"it brings a defect: {defect}" for defect in defects if stands(defect))
