"""Reads a terminal's run back from `output_dir`."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from bot.config.schema import Options
from bot.errors import Refusal
from bot.git.files import Files, Tree, decoded
from bot.hosts.place import Holding
from bot.report.records import evidence_path
from bot.run.candidate import CandidateId, digest
from bot.stored.format import parse_run
from bot.target.boundary import OutOfBounds, normalise
from bot.terminal.candidates_record import CANDIDATES, CANDIDATES_FORMAT
from bot.terminal.new_run import Project, named_files
from bot.terminal.rewound_tree import RewoundTree


class LocalRecords:
    damage = f"`{CANDIDATES}` is damaged, or belongs to another run."
    start_anew = "Start a new run, without `--more`."

    def __init__(self, project: Project, directory: Path) -> None:
        self._project = project
        self._directory = directory
        name = directory.relative_to(project.root)
        self.run = run = parse_run(self._read("run.json")).run
        try:
            self._record = CANDIDATES_FORMAT.validate_json(self._read(CANDIDATES))
            self.selection = self._record.selection
            self._paths = {*self._record.original}.union(*self.changes().values())
            for path in {*self.selection.paths, *run.brief.target.paths, *self._paths} - {"."}:
                normalise(path)
        except ValidationError as error:
            raise Refusal(f"{self.damage} {self.start_anew}") from error
        except OutOfBounds as error:
            raise Refusal(f"In the run in `{name}`, {error}. {self.start_anew}") from error
        if not run.iterations:
            raise Refusal(f"The run in `{name}` scored nothing. {self.start_anew}")

    def tree(self, options: Options) -> Tree:
        project, original = self._project, self._record.original
        named = named_files(project.root, self.selection.paths, options)
        added = self._paths - original.keys()
        return RewoundTree(project.root, named, project.private_paths(), original, added)

    def changes(self) -> Mapping[CandidateId, Files]:
        return self._record.changed

    def evidence(self) -> Mapping[int, bytes]:
        names = {it.n: Path(evidence_path(self.run, it.n)).name for it in self.run.iterations}
        return {n: self._read(it) for n, it in names.items() if (self._directory / it).is_file()}

    def position(self) -> Holding | None:
        paths = sorted(self._paths)
        found = self._project.tree(paths).read(paths)
        present = digest({path: decoded(it) for path, it in found.items()})
        for one in (self.run.head, *self.run.candidates):
            if one.digest == present:  # if it is another, a person applied it or went back to it
                return Holding(one.id, None if one.id == self._record.on_disk else one.id)
        return None

    def _read(self, name: str) -> bytes:
        try:
            return (self._directory / name).read_bytes()
        except OSError as error:
            file = self._directory.relative_to(self._project.root) / name
            said = f"`{file}` cannot be read: {error.strerror}."
            raise Refusal(f"{said} {self.start_anew}") from error
