"""A run: a tree of candidates, and all that is needed to report it, resume it or continue it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.config.schema import Lens, Options
from bot.git.files import Files
from bot.git.patch import patch
from bot.languages.catalog import is_code_that_runs, is_test
from bot.model.usage import Usage
from bot.run.brief import Brief
from bot.run.candidate import Candidate, CandidateId, Iteration, digest
from bot.run.findings import Confirmation, Finding, Listing, SideBySide, WrittenTests
from bot.target import promptfoo_prompts

Status = Literal["running", "done", "stopped", "out_of_budget", "failed"]
Verdict = Literal["confirmed", "unconfirmed", "no_improvement"]
Sight = Literal["seen", "unseen", "unknown"]

DEFAULT_GROWTH = 2
DEFAULT_ROOM_CHARACTERS = 2_000  # so that a two-line seed can become a paragraph or two
ROOM_FOR_EXAMPLES = 4_000  # where cases show what the length earns, and what it costs


@dataclass(frozen=True, kw_only=True)
class Run:
    status: Status = "running"
    verdict: Verdict | None = None
    iterations: tuple[Iteration, ...] = ()
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0

    best_id: CandidateId | None = None
    head_id: CandidateId | None = None
    baseline_id: CandidateId | None = None
    turned_down: tuple[CandidateId, ...] = ()

    brief: Brief
    original: Files = field(default_factory=dict, repr=False)  # not in `run.json`
    base_files: Files = field(default_factory=dict, repr=False)  # the base branch's; not stored
    unjudged_seed: Candidate | None = None  # measured, and waiting for criteria and judges
    planned: int  # the number of the last iteration that was asked for
    resumed_at: int = 1  # the number of the first iteration after the seed that this command makes
    has_new_words: bool = False  # it came with guidance, so a bar that was met does not end it
    spent_before: float = 0  # dollars that earlier commands' budgets paid
    judging: Literal["single", "board"] | None = None
    panel: tuple[Lens, ...] = ()
    craft: str = ""
    agency_tasks: dict[str, str] = field(default_factory=dict)
    sight: Sight | None = None  # whether the preflight found that the scripts see the target
    drafted_cases: str = ""  # as a YAML file
    confirmation: Confirmation | None = None  # of the head
    shortfalls: dict[CandidateId, Confirmation] = field(default_factory=dict)  # in this command
    # A head that the last command held for a fault of its own. It is tried again.
    earlier_shortfalls: dict[CandidateId, Confirmation] = field(default_factory=dict)
    # By measure, the tests that stopped a winner. Every later one has to pass them.
    counterexamples: dict[str, tuple[WrittenTests, ...]] = field(default_factory=dict)
    held_back_misses: tuple[str, ...] = ()  # the digests of winners that they did not confirm
    survey: dict[str, Finding] | None = None  # with `iterations=0`, by measure
    listings: tuple[Listing, ...] = ()
    side_by_side: SideBySide | None = None  # as of the last command that finished
    ending: str = ""
    ending_output: str = ""  # of the script that ended the run
    notices: tuple[str, ...] = ()

    @property
    def options(self) -> Options:
        return self.brief.options

    @property
    def candidates(self) -> Iterator[Candidate]:
        return (one for iteration in self.iterations for one in iteration.candidates)

    @property
    def seed(self) -> Candidate:
        """The original; or, where there was none, the first draft."""
        return self.iterations[0].leader

    @property
    def best(self) -> Candidate:
        """The one that ranks first. It is the head too, until a person chooses another."""
        return self.candidate(self.best_id)

    @property
    def head(self) -> Candidate:
        """Where the next iteration starts, and what is confirmed and landed at the end."""
        return self.candidate(self.head_id)

    @property
    def baseline(self) -> Candidate:
        """What a gain is measured against: the seed, or what the branch had when `more` began."""
        return self.candidate(self.baseline_id)

    @property
    def variants(self) -> tuple[Candidate, ...]:
        """Those of the latest iteration that made any."""
        latest = next((it for it in reversed(self.iterations) if it.are_variants), None)
        return latest.candidates if latest else ()

    @property
    def offers_variants(self) -> bool:
        """Whether this command ended with a choice for a person to make."""
        made = self.iterations[self.resumed_at :]
        return any(one.outcome == "offered" for it in made for one in it.candidates)

    @property
    def has_code(self) -> bool:
        """Whether the target holds code that runs, apart from tests."""
        paths = (path for path in self.brief.target.paths if not is_test(path))
        return any(is_code_that_runs(path, self.original.get(path)) for path in paths)

    @property
    def is_reviewed(self) -> bool:
        """Whether the judging is one reading of each diff. Instructions take the whole text."""
        options = self.options
        needs_a_judge = options.criteria or options.contract_is_prose or self.brief.instructions
        return self.judging == "single" and not needs_a_judge

    @property
    def is_advised(self) -> bool:
        """Whether the judging gives the next move. If not, the generator reads the evidence."""
        return self.brief.scripts_decide or not self.is_reviewed

    @property
    def head_shortfall(self) -> Confirmation | None:
        return (self.earlier_shortfalls | self.shortfalls).get(self.head.id)

    @property
    def has_gain(self) -> bool:
        return self.head_id != self.baseline_id

    @property
    def judged_by(self) -> str:
        """Who judges, and against what. When it changes, the head is judged again."""
        parts = [str(self.judging), self.options.judge_model or self.options.model]
        parts += [lens.model for lens in self.panel if lens.model]
        if instructions := self.brief.instructions:
            parts.append(digest({str(n): one.text for n, one in enumerate(instructions)})[:8])
        return ":".join(parts)

    @property
    def request(self) -> dict[int, str]:
        """By number, the instructions that nothing has landed for yet. The rest are inherited."""
        numbered = enumerate(self.brief.instructions, 1)
        return {n: one.text for n, one in numbered if one.given_at > self.baseline.n}

    def find(self, name: str | None) -> Candidate | None:
        """By its id. An iteration's number names its leader, and a letter names a variant."""
        if name and name.isalpha():
            return next((one for one in self.variants if one.id[-1] == name.lower()), None)
        if name and name.isdecimal() and int(name) < len(self.iterations):
            return self.iterations[int(name)].leader
        return next((one for one in self.candidates if one.id == name), None)

    def candidate(self, name: str | None) -> Candidate:
        found = self.find(name)
        assert found is not None, f"the run has no candidate {name}"
        return found

    def shown(self, files: Files) -> Files:
        """As a role may see them."""
        return promptfoo_prompts.shown(files, self.options.promptfoo)

    def patch(self, before: Files, after: Files) -> str:
        """For a role."""
        return patch(self.shown(before), self.shown(after))

    def size_limit(self, size: Callable[[Files], int]) -> int:
        """`max_growth` counts from the seed, or from what a person chose despite its size."""
        chosen = (one for one in self.lineage(self.head) if one.outcome == "vetoed")
        basis = max(size(one.files) for one in (self.seed, *chosen))
        return self.limit_from(basis)

    def limit_from(self, size: int) -> int:
        if self.options.max_growth:
            return int(size * self.options.max_growth)
        room = ROOM_FOR_EXAMPLES if self.options.cases else DEFAULT_ROOM_CHARACTERS
        return max(size * DEFAULT_GROWTH, size + room)

    def lineage(self, candidate: Candidate) -> list[Candidate]:
        """From the root down to `candidate`."""
        line = [candidate]
        while line[-1].parent is not None:
            line.append(self.candidate(line[-1].parent))
        return line[::-1]

    def steps_to(self, candidate: Candidate) -> list[Candidate]:
        """Those that lead to it from the baseline."""
        had = {one.id for one in self.lineage(self.baseline)}
        return [one for one in self.lineage(candidate) if one.id not in had]

    def choosing(self, chosen: Candidate) -> "Run":
        """A person moves the head, and so turns down what led to the old one."""
        taken = {one.id for one in self.lineage(chosen)}
        left = dict.fromkeys((*self.turned_down, *(one.id for one in self.lineage(self.head))))
        turned_down = tuple(name for name in left if name not in taken)
        return replace(self, head_id=chosen.id, turned_down=turned_down)

    def updating(self, candidate: Candidate) -> "Run":
        n, iteration = candidate.n, self.iterations[candidate.n]
        rivals = tuple(candidate if one.id == candidate.id else one for one in iteration.candidates)
        updated = replace(iteration, candidates=rivals)
        return replace(self, iterations=(*self.iterations[:n], updated, *self.iterations[n + 1 :]))

    def with_options(self, options: Options) -> "Run":
        return replace(self, brief=replace(self.brief, options=options))

    def guarded_by(self, profiles: dict[str, Options]) -> "Run":
        return replace(self, brief=replace(self.brief, other_profiles=profiles))

    def noting(self, *notices: str | None) -> "Run":
        return replace(self, notices=tuple(dict.fromkeys(filter(None, (*self.notices, *notices)))))
