"""`candidates.json`: what `--more` needs beside `run.json`, since a terminal has no run branch."""

from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from bot.errors import Refusal
from bot.run.candidate import CandidateId, digest
from bot.run.state import Run
from bot.stored.format import with_files
from bot.terminal.new_run import Selection

CANDIDATES = "candidates.json"


@dataclass(frozen=True, kw_only=True)
class CandidatesRecord:
    selection: Selection
    on_disk: CandidateId  # what the user's files held when Simmer last knew
    original: dict[str, str]
    changed: dict[CandidateId, dict[str, str]]  # the files in which each differs from `original`


_RECORD = TypeAdapter(CandidatesRecord)


def candidates_json(run: Run, selection: Selection, on_disk: CandidateId) -> bytes:
    changed = {
        one.id: {path: one.files[path] for path in one.changed if path in one.files}
        for one in run.candidates
        if one.digest
    }
    record = CandidatesRecord(
        selection=selection, on_disk=on_disk, original=dict(run.original), changed=changed
    )
    return _RECORD.dump_json(record, indent=2) + b"\n"


def parse_candidates(data: bytes) -> CandidatesRecord:
    try:
        return _RECORD.validate_json(data)
    except ValidationError as error:
        raise _damaged() from error


def with_all_files(run: Run, record: CandidatesRecord) -> Run:
    run = replace(run, original=record.original)
    for one in list(run.candidates):
        if one.digest:
            loaded = with_files(one, record.original, record.changed.get(one.id, {}))
            if digest(loaded.files) != one.digest:
                raise _damaged()
        else:
            loaded = replace(one, files=run.candidate(one.parent).files if one.parent else {})
        run = run.updating(loaded)
    return run


def _damaged() -> Refusal:
    return Refusal(
        f"`{CANDIDATES}` is damaged, or belongs to another run. Start a new run, without `--more`."
    )
