"""One judge's reading of one candidate. It sees the seed's scores and no later ones."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.config.schema import Lens
from bot.frozen import Frozen
from bot.git.files import Files
from bot.git.patch import patch
from bot.markup import head_and_tail, one_line, printable, quoted
from bot.model.caller import Caller
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, array, record, string
from bot.model.transport import Json
from bot.roles.lookups import lookup_tools
from bot.roles.prompt_parts import (
    paragraphs,
    prompt,
    section,
    show_difference,
    show_facts,
    show_files,
    task,
)
from bot.roles.score_removal import scrub
from bot.roles.scorecard import Prose, Scorecard, Scored
from bot.run.artifact import Artifact
from bot.run.state import Facts, Iteration, Opinion, Run
from bot.target.scripts import scripts_of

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
class Case:
    """A candidate, with all that its judges are shown."""

    run: Run
    artifact: Artifact
    candidate: Files
    facts: Facts

    @cached_property
    def standing_part(self) -> str:
        """The same in every iteration, so that it is read from the cache."""
        seed = self.artifact.candidates.get(0, self.candidate)
        mode = self.run.options.mode
        if mode == "runnable":
            shown = section("The artifact's files:", "paths", "\n".join(seed))
        else:
            shown = paragraphs("The seed:", show_files("seed", self.artifact, seed, seed))
        return paragraphs(task(self.run.brief), _MODES[mode], self._apparatus(seed), shown)

    @cached_property
    def candidate_part(self) -> str:
        run, mode = self.run, self.run.options.mode
        output = "" if mode == "judge" else show_facts(self.facts, "the candidate")
        if not run.iterations:
            return paragraphs("The candidate to score is the seed itself.", output)
        seed, first = self.artifact.candidates[0], run.iterations[0]
        shown = "Its files are the same as the seed's."
        if self.candidate != seed:
            shown = show_difference("candidate", self.artifact, seed, self.candidate)
        return paragraphs(
            section("The seed's scores, to calibrate yours:", "calibration", _scores(first)),
            "" if mode == "judge" else show_facts(first.facts, "the seed"),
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
        view = self.artifact.view(seed)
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
        for iteration in self.run.iterations[-REMEMBERED_ITERATIONS:]:
            asi = (
                scrub(iteration.latest.asi or "", self.run.options.criteria)
                if iteration.latest
                else ""
            )
            before = self.artifact.candidates[iteration.parent or 0]
            change = head_and_tail(patch(before, self.artifact.candidates[iteration.n]), 2_000)
            state = "kept" if iteration.kept else "dropped"
            entries.append(
                f"Iteration {iteration.n} ({state}): {iteration.key_change}\n"
                f"{change}Advice given on it: {asi or 'none'}"
            )
        return section("What has been tried:", "history", "\n\n".join(entries))

    def _search_so_far(self) -> str:
        tried = [iteration for iteration in self.run.iterations if iteration.config]
        if not tried:
            return ""
        configs = "; ".join(iteration.config for iteration in tried)
        text = f"Tried before this candidate: {configs}\nUntried then: {tried[-1].untried}"
        return section("The search so far:", "search", text)


class _Submission(Frozen):
    scores: dict[str, Scored]
    asi: Prose
    meets_contract: bool = True
    contract_failure: str = ""
    threads_addressed: tuple[int, ...] = ()


class Judge:
    def __init__(self, caller: Caller, case: Case, lens: Lens | None) -> None:
        self.name = lens.name if lens else "judge"
        self._case = case
        self._lens = lens
        self._scorecard = Scorecard(case.run.options.criteria)
        self._conversation = Conversation(
            caller,
            prompt("judge", "scale", "material"),
            Tool("submit_verdict", "Submit your verdict.", self._schema(), self._accept),
            lookup_tools(lambda: case.artifact.view(case.candidate)),
        )

    def score(self, answering: threading.Event | None = None) -> Opinion:
        case, lens = self._case, self._lens
        seat = "Read through this lens. It sets your attention only, not your rules or format:"
        blocks = [
            block(case.standing_part, cached=True),
            block(case.candidate_part, cached=case.run.judging == "board"),
            block(section(seat, "lens", f"{lens.name}: {lens.lens}") if lens else ""),
        ]
        return self._conversation.ask(blocks, answering)

    def reconsider(self, peers: Sequence[Opinion]) -> Opinion:
        """Peers' scores and evidence are shown, but not their next moves."""
        views = [{"judge": o.judge, "scores": o.scores, "evidence": o.evidence} for o in peers]
        shown = quoted("peers", json.dumps(views, ensure_ascii=False))
        return self._conversation.ask([block(prompt("deliberation"), shown)])

    def _schema(self) -> Json:
        run = self._case.run
        fields = {"scores": self._scorecard.schema()}
        if run.options.contract_is_prose:
            fields["contract_failure"] = string("How the contract is broken, if it is.")
            fields["meets_contract"] = {"type": "boolean"}
        if run.brief.threads:
            numbers = {"type": "integer", "description": "A thread that the candidate satisfies."}
            fields["threads_addressed"] = array(numbers)
        return record(**fields, asi=string("The next move."))

    def _accept(self, arguments: Json) -> Opinion:
        given = _Submission.model_validate(arguments)
        scored = self._scorecard.read(given.scores)
        is_broken = self._case.run.options.contract_is_prose and not given.meets_contract
        breach = one_line(given.contract_failure, 800) or "The judge did not say how."
        return Opinion(
            judge=self.name,
            scores={name: entry.score for name, entry in scored.items()},
            evidence={name: one_line(entry.evidence, 800) for name, entry in scored.items()},
            asi=printable(given.asi)[:3000],
            contract_failure=breach if is_broken else "",
            threads_addressed=given.threads_addressed,
        )


def _scores(seed: Iteration) -> str:
    if seed.judgement and seed.judgement.contract_failure:
        return ""  # its ones are a penalty, and no measure of quality
    return "\n".join(f"{name}: {score}" for name, score in seed.scores.items())
