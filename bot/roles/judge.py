"""One judge's reading of one candidate. It sees the seed's scores and no later ones."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from bot.config.schema import Lens
from bot.frozen import Frozen
from bot.git.files import Files
from bot.git.patch import patch
from bot.markup import head_and_tail, one_line, printable, quoted
from bot.model.caller import Caller
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, answer_tool
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import (
    paragraphs,
    prompt,
    section,
    show_difference,
    show_evidence,
    show_files,
    task,
)
from bot.roles.score_removal import scrub
from bot.roles.scorecard import Prose, Scorecard, scored_on
from bot.run.candidate import Candidate
from bot.run.judgement import Opinion
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.scripts import scripts_of
from bot.target.view import View

REMEMBERED_ITERATIONS = 6
PRELOADED_FILES = 12
PRELOADED_FILE_CHARACTERS = 8_000
PRELOADED_CHARACTERS = 24_000

_MODES = {
    "judge": "",
    "hybrid": "Score from both the evaluator's output and the artifact.",
    "runnable": "Score from the evaluator's output. Read the artifact only to find the next move.",
}


@dataclass(frozen=True)
class Entry:
    """A candidate, with all that its judges are shown."""

    run: Run
    boundary: Boundary
    candidate: Candidate

    @cached_property
    def standing_part(self) -> str:
        """The same in every iteration, so that it is read from the cache."""
        seed = (self.run.seed if self.run.iterations else self.candidate).files
        mode = self.run.options.mode
        if mode == "runnable":
            shown = section("The artifact's files:", "paths", "\n".join(seed))
        else:
            shown = paragraphs("The seed:", show_files("seed", self.boundary, seed, seed))
        return paragraphs(task(self.run.brief), _MODES[mode], self._apparatus(seed), shown)

    @cached_property
    def candidate_part(self) -> str:
        run, mode = self.run, self.run.options.mode
        output = "" if mode == "judge" else show_evidence(self.candidate.evidence, "the candidate")
        if not run.iterations:
            return paragraphs("The candidate to score is the seed itself.", output)
        seed, first = run.seed.files, run.seed
        shown = "Its files are the same as the seed's."
        if self.candidate.files != seed:
            shown = show_difference("candidate", self.boundary, seed, self.candidate.files)
        return paragraphs(
            section("The seed's scores, to calibrate yours:", "calibration", _scores(first)),
            "" if mode == "judge" else show_evidence(first.evidence, "the seed"),
            self._history() if run.options.evaluator else "",
            self._search_so_far(),
            "" if mode == "runnable" else paragraphs("The candidate, where it differs:", shown),
            output,
        )

    def _apparatus(self, seed: Files) -> str:
        """The evaluator and the small files around it, so that a judge need not ask for them."""
        options = self.run.options
        if options.mode == "judge":
            return ""
        view = View(self.boundary, seed)
        commands = "\n".join(filter(None, (options.validator, options.evaluator)))
        scripts = scripts_of((options.validator, options.evaluator), options.workspace)
        around = view.paths(options.workspace) if options.workspace else []
        paths = [p for p in dict.fromkeys([*sorted(scripts), *around]) if p not in seed]
        shown, room = [], PRELOADED_CHARACTERS
        for path, text in view.texts(paths[:PRELOADED_FILES]).items():
            if len(text) <= min(room, PRELOADED_FILE_CHARACTERS):
                shown.append(quoted("context", text, path))
                room -= len(text)
        return paragraphs(section("Candidates are checked with:", "commands", commands), *shown)

    def _history(self) -> str:
        entries = []
        for iteration in (it.leader for it in self.run.iterations[-REMEMBERED_ITERATIONS:]):
            asi = (
                scrub(iteration.latest.asi or "", self.run.options.criteria)
                if iteration.latest
                else ""
            )
            before = self.run.candidate(iteration.parent or "0").files
            change = head_and_tail(patch(before, iteration.files), 2_000)
            state = "kept" if iteration.kept else "dropped"
            entries.append(
                f"Iteration {iteration.n} ({state}): {iteration.key_change}\n"
                f"{change}Advice given on it: {asi or 'none'}"
            )
        return section("What has been tried:", "history", "\n\n".join(entries))

    def _search_so_far(self) -> str:
        tried = [one for one in self.run.candidates if one.config]
        if not tried:
            return ""
        configs = "; ".join(iteration.config for iteration in tried)
        text = f"Tried before this candidate: {configs}\nUntried then: {tried[-1].untried}"
        return section("The search so far:", "search", text)


class _Verdict(Frozen):
    scores: Scorecard
    contract_failure: str = Field("", description="How the contract is broken, if it is.")
    meets_contract: bool = True
    threads_addressed: tuple[int, ...] = Field((), description="The threads that it satisfies.")
    asi: Prose = Field(description="The next move.")


class Judge:
    def __init__(self, caller: Caller, entry: Entry, lens: Lens | None) -> None:
        self.name = lens.name if lens else "judge"
        self._entry = entry
        self._lens = lens
        self._conversation = Conversation(
            caller,
            prompt("judge", "scale", "material"),
            self._tool(),
            lookup_tools(lambda: View(entry.boundary, entry.candidate.files)),
        )

    def score(self, answering: threading.Event | None = None) -> Opinion:
        entry, lens = self._entry, self._lens
        seat = "Read through this lens. It sets your attention only, not your rules or format:"
        blocks = [
            block(entry.standing_part, cached=True),
            block(entry.candidate_part, cached=entry.run.judging == "board"),
            block(section(seat, "lens", f"{lens.name}: {lens.lens}") if lens else ""),
        ]
        return self._conversation.ask(blocks, answering)

    def reconsider(self, peers: Sequence[Opinion]) -> Opinion:
        """Peers' scores and evidence are shown, but not their next moves."""
        views = [{"judge": o.judge, "scores": o.scores, "evidence": o.evidence} for o in peers]
        shown = quoted("peers", json.dumps(views, ensure_ascii=False))
        return self._conversation.ask([block(prompt("deliberation"), shown)])

    def _tool(self) -> Tool[Opinion]:
        run = self._entry.run
        without = [] if run.options.contract_is_prose else ["contract_failure", "meets_contract"]
        without += [] if run.brief.threads else ["threads_addressed"]
        model = scored_on(tuple(run.options.criteria), _Verdict)
        return answer_tool(
            "submit_verdict", "Submit your verdict.", model, self._accept, without=without
        )

    def _accept(self, given: _Verdict) -> Opinion:
        scored = given.scores.by_criterion(self._entry.run.options.criteria)
        is_broken = self._entry.run.options.contract_is_prose and not given.meets_contract
        breach = one_line(given.contract_failure, 800) or "The judge did not say how."
        return Opinion(
            judge=self.name,
            scores={name: entry.score for name, entry in scored.items()},
            evidence={name: one_line(entry.evidence, 800) for name, entry in scored.items()},
            asi=printable(given.asi)[:3000],
            contract_failure=breach if is_broken else "",
            threads_addressed=given.threads_addressed,
        )


def _scores(seed: Candidate) -> str:
    if seed.judgement and seed.judgement.contract_failure:
        return ""  # its ones are a penalty, and no measure of quality
    return "\n".join(f"{name}: {score}" for name, score in seed.scores.items())
