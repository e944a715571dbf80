"""`candidates.json`: what `--more` needs beside `run.json`, since a terminal has no run branch."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from bot.run.candidate import CandidateId
from bot.run.state import Run
from bot.terminal.new_run import Selection

CANDIDATES = "candidates.json"


@dataclass(frozen=True, kw_only=True)
class CandidatesRecord:
    selection: Selection
    on_disk: CandidateId  # what the user's files held when Simmer last knew
    original: dict[str, str]
    changed: dict[CandidateId, dict[str, str]]  # the files in which each differs from `original`


CANDIDATES_FORMAT = TypeAdapter(CandidatesRecord)


def candidates_json(run: Run, selection: Selection, on_disk: CandidateId) -> bytes:
    changed = {one.id: one.changed_files for one in run.candidates if one.digest}
    record = CandidatesRecord(
        selection=selection, on_disk=on_disk, original=dict(run.original), changed=changed
    )
    return CANDIDATES_FORMAT.dump_json(record, indent=2) + b"\n"
