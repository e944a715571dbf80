"""What judges are shown of a candidate."""

from dataclasses import dataclass
from functools import cached_property

from bot.evaluate.cases.runner import CaseRunner
from bot.git.patch import patch
from bot.markup import head_and_tail, quoted
from bot.roles.case_views import how_it_is_run, show_changes, show_failures
from bot.roles.file_views import show_change, show_files
from bot.roles.prompt_parts import paragraphs, provenance, scripts, section, show_evidence, task
from bot.roles.score_removal import scrub
from bot.run.candidate import Candidate
from bot.run.ranking import size_limit
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.scripts import scripts_of
from bot.target.view import View

REMEMBERED_ITERATIONS = 6
PRELOADED_FILES = 12
PRELOADED_FILE_CHARACTERS = 8_000
PRELOADED_CHARACTERS = 24_000
_SEED_SHARE = 0.6  # of the room for files; the rest is for what the candidate changes

_MODES = {
    "judge": "",
    "hybrid": "Score from both the evaluator's output and the artifact.",
    "runnable": "Score from the evaluator's output. Read the artifact only to find the next move.",
}


@dataclass(frozen=True)
class Entry:
    """A candidate that is entered for judging."""

    run: Run
    boundary: Boundary
    candidate: Candidate
    cases: CaseRunner | None
    room: int  # characters

    @property
    def _seed(self) -> Candidate:
        return self.run.seed if self.run.iterations else self.candidate

    @cached_property
    def standing_part(self) -> str:
        """The same in every iteration, so that it is read from the cache."""
        options, seed = self.run.options, self._seed.files
        shown = section("The artifact's files:", "paths", "\n".join(seed))
        if options.mode != "runnable":
            files = show_files("seed", self.boundary, seed, int(self.room * _SEED_SHARE))
            shown = paragraphs("The seed:", files)
        size = self.boundary.size
        limit = size_limit(
            self.run.size_basis(size) if self.run.iterations else size(seed), options
        )
        return paragraphs(
            task(self.run.brief),
            provenance(self.run),
            _MODES[options.mode],
            how_it_is_run(options, seed) if self.cases else "",
            self._apparatus(),
            f"The editable text may grow to {limit:,} characters, and no further.",
            shown,
        )

    @cached_property
    def candidate_part(self) -> str:
        run, candidate, seed, mode = self.run, self.candidate, self._seed, self.run.options.mode
        measured = paragraphs(
            "" if mode == "judge" else show_evidence(candidate.evidence, "the candidate"),
            self._cases(),
        )
        if not run.iterations or candidate.id == seed.id:
            return paragraphs("The candidate to judge is the seed itself.", measured)
        room = int(self.room * (1 - _SEED_SHARE))
        shown = show_change("candidate", self.boundary, seed.files, candidate.files, room)
        return paragraphs(
            section("The seed's scores, to calibrate yours:", "calibration", _scores(seed)),
            "" if mode == "judge" else self._earlier_output(),
            self._history() if run.options.evaluator or self.cases else "",
            self._search_so_far(),
            ""
            if mode == "runnable"
            else paragraphs(
                "The candidate is the seed with these changes. Judge the result, not the changes:",
                shown or "There are none.",
            ),
            measured,
        )

    def _cases(self) -> str:
        if self.cases is None:
            return ""
        files, parent = self.candidate.files, self.run.find(self.candidate.parent)
        changed = show_changes(self.cases, files, parent.files, "the last change") if parent else ""
        return paragraphs(changed, show_failures(self.cases, files, self.room // 4))

    def _earlier_output(self) -> str:
        """That of the version to beat, which says more than the seed's once the head has moved."""
        parent = self.run.find(self.candidate.parent) or self._seed
        return show_evidence(parent.evidence, "the best so far" if parent.n else "the seed")

    def _apparatus(self) -> str:
        """The evaluator and the small files around it, so that a judge need not ask for them."""
        options, seed = self.run.options, self._seed.files
        if options.mode == "judge":
            return ""
        view = View(self.boundary, seed)
        run_files = scripts_of((options.validator, options.evaluator), options.workspace)
        around = view.paths(options.workspace) if options.workspace else []
        paths = [p for p in dict.fromkeys([*sorted(run_files), *around]) if p not in seed]
        shown, room = [], min(PRELOADED_CHARACTERS, self.room // 6)
        for path, text in view.texts(paths[:PRELOADED_FILES]).items():
            if len(text) <= min(room, PRELOADED_FILE_CHARACTERS):
                shown.append(quoted("context", text, path))
                room -= len(text)
        return paragraphs(scripts(options), *shown)

    def _history(self) -> str:
        entries = []
        for one in (it.leader for it in self.run.iterations[-REMEMBERED_ITERATIONS:]):
            asi = scrub(one.latest.asi or "", self.run.options.criteria) if one.latest else ""
            # What was kept is in the candidate already.
            parent = None if one.kept else self.run.find(one.parent)
            change = head_and_tail(patch(parent.files, one.files), 2_000) if parent else ""
            entries.append(
                f"Iteration {one.n} ({'kept' if one.kept else 'dropped'}): {one.key_change}\n"
                f"{change}Advice given on it: {asi or 'none'}"
            )
        return section("What has been tried:", "history", "\n\n".join(entries))

    def _search_so_far(self) -> str:
        tried = [one for one in self.run.candidates if one.config]
        if not tried:
            return ""
        configs = "; ".join(one.config for one in tried)
        text = f"Tried before this candidate: {configs}\nUntried then: {tried[-1].untried}"
        return section("The search so far:", "search", text)


def _scores(seed: Candidate) -> str:
    if seed.judgement and seed.judgement.contract_failure:
        return ""  # its ones are a penalty, and no measure of quality
    return "\n".join(f"{name}: {score}" for name, score in seed.scores.items())
