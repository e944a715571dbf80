"""What `--apply` writes is what was tested, even if other files changed during the run."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.concurrency import Halt
from bot.git.local_tree import LocalTree
from bot.loop.retest import retest
from bot.loop.wiring import RunControl
from bot.run.state import Run
from bot.target.protection import is_record
from bot.terminal.new_run import LocalRun, Project, named_files
from bot.terminal.progress import local_host
from bot.terminal.rewound_tree import RewoundTree


class ApplyCheck:
    def __init__(self, local: LocalRun, project: Project, environ: Mapping[str, str]) -> None:
        """Make it before the run starts."""
        self._project, self._environ, self._options = project, environ, local.run.options
        self._named = named_files(project, local.selection, self._options)
        self._has_scripts = bool(self._options.scripts or local.run.brief.other_profiles)
        self._stamps = self._present_stamps()

    def objection(self, run: Run) -> str:
        """Why the head should not be written, or nothing."""
        if self._present_stamps() == self._stamps:
            return ""
        project, files = self._project, run.head.files
        deleted = run.baseline.files.keys() - files.keys()
        applied = RewoundTree(project.root, self._named, project.private_paths(), files, deleted)
        control = RunControl(Halt(), lambda event: None)
        with TemporaryDirectory(prefix="simmer-") as scratch:
            host = local_host(project, self._environ, Path(scratch))
            worse = retest(run, applied, self._tree(), host, control, host.scratch / "run")
        return worse and f"your files changed during the run, and with those changes {worse}"

    def _tree(self) -> LocalTree:
        return LocalTree(self._project.root, self._named, self._project.private_paths())

    def _present_stamps(self) -> dict[str, tuple[int, int]]:
        stamps = self._tree().stamps() if self._has_scripts else {}
        output_dir = self._options.output_dir
        return {path: stamp for path, stamp in stamps.items() if not is_record(path, output_dir)}
