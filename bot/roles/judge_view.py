"""What judges are shown of a candidate."""

from dataclasses import dataclass

from bot.cached import cached_property
from bot.markup import head_and_tail, joined
from bot.roles.file_views import show_change, show_diff, show_files
from bot.roles.informant import CANDIDATE, Audience
from bot.roles.prompt_parts import provenance, section, task
from bot.roles.score_removal import scrub
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.target.boundary import Boundary

REMEMBERED_ITERATIONS = 6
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
    audience: Audience

    @property
    def _seed(self) -> Candidate:
        return self.run.seed if self.run.iterations else self.candidate

    @cached_property
    def standing_part(self) -> str:
        """The same in every iteration, so that it is read from the cache."""
        run, seed, size = self.run, self._seed.files, self.boundary.size
        opening = joined(task(run.brief), provenance(run))
        if run.is_reviewed:
            return joined(opening, self.audience.methods)
        shown = section("The artifact's files:", "paths", "\n".join(seed))
        if run.options.mode != "runnable":
            files = show_files("seed", self.boundary, seed, int(self.audience.room * _SEED_SHARE))
            shown = joined("The seed:", files)
        limit = run.size_limit(size) if run.iterations else run.limit_from(size(seed))
        return joined(
            opening,
            "" if run.brief.scripts_decide else _MODES[run.options.mode],
            self.audience.methods,
            f"The editable text may grow to {limit:,} characters, and no further.",
            shown,
        )

    @cached_property
    def candidate_part(self) -> str:
        run, candidate, seed, mode = self.run, self.candidate, self._seed, self.run.options.mode
        measured = self.audience.told_of(candidate, CANDIDATE)
        if not run.iterations or candidate.id == seed.id:
            return joined("The candidate to judge is the seed itself.", measured)
        if run.is_reviewed:
            # Advice takes the whole change. An objection to any step stands by itself.
            before = seed if run.is_advised else run.candidate(candidate.parent)
            diff = show_diff(
                run.shown(before.files), run.shown(candidate.files), self.audience.room
            )
            history = self._history() if run.is_advised else ""
            return joined(self._to_beat(), history, "The change:", diff, measured)
        room = int(self.audience.room * (1 - _SEED_SHARE))
        shown = show_change("candidate", self.boundary, seed.files, candidate.files, room)
        return joined(
            section("The seed's scores, to calibrate yours:", "calibration", _scores(seed)),
            self._to_beat(),
            self._history() if self.audience.methods else "",
            self._search_so_far(),
            ""
            if mode == "runnable"
            else joined(
                "The candidate is the seed with these changes. Judge the result, not the changes:",
                shown or "There are none.",
            ),
            measured,
        )

    def _to_beat(self) -> str:
        """The parent's evidence says more than the seed's, once the head has moved."""
        parent = self.run.find(self.candidate.parent) or self._seed
        return self.audience.told_of(parent, "the best so far" if parent.n else "the seed")

    def _history(self) -> str:
        entries = []
        for one in (it.leader for it in self.run.iterations[-REMEMBERED_ITERATIONS:]):
            asi = scrub(one.latest.asi or "", self.run.options.criteria) if one.latest else ""
            # What was kept is in the candidate already.
            parent = None if one.kept else self.run.find(one.parent)
            change = head_and_tail(self.run.patch(parent.files, one.files), 2_000) if parent else ""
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
