"""A run as JSON: `run.json`, and beside it each iteration's bulky evidence and rivals' files.

What a release wrote must keep opening. Add fields with defaults; anything else takes a migration.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from bot.errors import Refusal
from bot.measures.catalog import KINDS
from bot.run.candidate import BULKY, Candidate, CandidateId, Iteration
from bot.run.state import Run
from bot.stored.migrations import MIGRATIONS, Document, migrated_evidence

VERSION = len(MIGRATIONS) + 1

_RUN = TypeAdapter(Run)
_RIVALS = TypeAdapter(dict[CandidateId, dict[str, str]])
_EVIDENCE = TypeAdapter(dict[CandidateId, dict[str, Any]])
_adapter = cache(TypeAdapter)
_STORED_ELSEWHERE: Any = {
    "original": True,
    "base_files": True,
    "unjudged_seed": True,
    "head_id": True,
    "brief": {"guarded_places": True},
}


class ParsedRun(NamedTuple):
    run: Run  # without any files, which only its place has
    origin: Any  # what a pull request keeps with it, as JSON


def run_json(run: Run, origin: Document | None = None) -> str:
    names = {name for one in run.candidates for name in one.evidence}
    of_each = {"files": True, "evidence": {name: _bulky_fields(name) for name in names}}
    left_out = _STORED_ELSEWHERE | {"iterations": {"__all__": {"candidates": {"__all__": of_each}}}}
    stored = _RUN.dump_python(run, mode="json", by_alias=True, exclude=left_out)
    stored["iterations"] = [
        _public_fields(iteration) | rest
        for iteration, rest in zip(run.iterations, stored["iterations"], strict=True)
    ]
    best = run.best.n if run.iterations else None
    return _text(
        {"version": VERSION, "best": best, "head": run.head_id, **stored, "origin": origin}
    )


def _public_fields(iteration: Iteration) -> Document:
    leader = iteration.leader
    return {
        "n": iteration.n,
        "scores": leader.scores,
        "composite": leader.composite,
        "kept": leader.kept,
        "key_change": leader.key_change,
    }


def parse_run(data: bytes) -> ParsedRun:
    try:
        document = json.loads(data)
        if (version := document["version"]) > VERSION:
            raise Refusal(
                f"`run.json` is version {version}, from a newer Simmer. Upgrade this one."
            )
        for migrate in MIGRATIONS[max(version, 1) - 1 :]:
            document = migrate(document)
        run = _RUN.validate_python(document | {"head_id": document["head"], "unjudged_seed": None})
        if not _is_a_tree(run):
            raise _damaged("iterations")
        for one in run.candidates:
            run = run.updating(_with_records(one, one.evidence))
    except ValidationError as error:
        raise _damaged(".".join(map(str, error.errors()[0]["loc"]))) from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _damaged("its JSON") from error
    return ParsedRun(run, document.get("origin"))


def rivals_json(iteration: Iteration) -> str:
    return _text({rival.id: rival.changed_files for rival in iteration.rivals})


def parse_rivals(data: bytes) -> dict[CandidateId, dict[str, str]]:
    try:
        return _RIVALS.validate_json(data)
    except ValidationError as error:
        raise _damaged("rivals") from error


def evidence_json(iteration: Iteration) -> str:
    """Empty if `run.json` has all of this iteration's evidence."""
    bulky = {
        one.id: one.evidence
        for one in iteration.candidates
        if any(
            getattr(it, field) for name, it in one.evidence.items() for field in _bulky_fields(name)
        )
    }
    return _EVIDENCE.dump_json(bulky).decode() + "\n" if bulky else ""


def with_evidence(run: Run, files: Mapping[int, bytes]) -> Run:
    """`files` has what `evidence_json` gave, by iteration."""
    for n, data in files.items():
        try:
            stored = _EVIDENCE.validate_json(data)
            for one in (one for one in run.iterations[n].candidates if one.id in stored):
                evidence = migrated_evidence(stored[one.id], bool(run.options.metric))
                run = run.updating(_with_records(one, evidence))
        except (ValueError, LookupError, TypeError) as error:
            raise _damaged(f"the evidence of iteration {n}") from error
    return run


def _with_records(candidate: Candidate, stored: Document) -> Candidate:
    records = {name: _adapter(_record(name)).validate_python(it) for name, it in stored.items()}
    return replace(candidate, evidence=records)


def _record(name: str) -> Any:
    return {kind.KEY: kind.RECORD for kind in KINDS if kind.RECORD}[re.split("[/:]", name)[0]]


def _bulky_fields(name: str) -> set[str]:
    return {field.name for field in fields(_record(name)) if field.metadata == BULKY}


def _text(document: Document) -> str:
    return json.dumps(document, indent=2) + "\n"


def _damaged(where: str) -> Refusal:
    return Refusal(f"`run.json` is damaged at `{where}`. Remove it, or start a new run.")


def _is_a_tree(run: Run) -> bool:
    earlier: set[str | None] = set()
    for n, iteration in enumerate(run.iterations):
        ids = {one.id for one in iteration.candidates}
        fits = all(
            one.n == n and one.parent in (earlier or {None}) and _is_scored_right(one, run)
            for one in iteration.candidates
        )
        if not (fits and iteration.n == n and iteration.leader_id in ids):
            return False
        earlier |= ids
    pointers = {run.best_id, run.head_id, run.baseline_id}
    return pointers | set(run.turned_down) <= (earlier or {None})


def _is_scored_right(candidate: Candidate, run: Run) -> bool:
    judgements = filter(None, (candidate.judgement, candidate.rejudged))
    opinions = (opinion for judgement in judgements for opinion in judgement.opinions)
    return all(opinion.scores.keys() == run.options.criteria.keys() for opinion in opinions)
