"""What `--apply` writes is what was tested, even if other files changed during the run."""

from pathlib import Path
from tempfile import TemporaryDirectory

from bot.loop.retest import retest
from bot.loop.wiring import RunControl
from bot.run.state import Run
from bot.target.protection import is_record
from bot.terminal.new_run import LocalRun, Project, named_files
from bot.terminal.rewound_tree import RewoundTree


class ApplyCheck:
    def __init__(self, local: LocalRun, project: Project) -> None:
        """Make it before the run starts."""
        self._project, self._options = project, local.run.options
        self._named = named_files(project.root, local.selection.paths, self._options)
        self._has_scripts = bool(self._options.scripts or local.run.brief.other_profiles)
        self._at_the_start = self._fingerprint()

    def objection(self, run: Run) -> str:
        """Why the head should not be written, or nothing."""
        if self._fingerprint() == self._at_the_start:
            return ""
        project, files = self._project, run.head.files
        deleted = run.baseline.files.keys() - files.keys()
        applied = RewoundTree(project.root, self._named, project.private_paths(), files, deleted)
        with TemporaryDirectory(prefix="simmer-") as scratch:
            host = project.host(Path(scratch))
            worse = retest(
                run, applied, project.tree(self._named), host, RunControl(), host.scratch / "run"
            )
        return worse and f"your files changed during the run, and with those changes {worse}"

    def _fingerprint(self) -> str:
        if not self._has_scripts:
            return ""
        tree = self._project.tree(self._named)
        return tree.fingerprint(lambda path: is_record(path, self._options.output_dir))
