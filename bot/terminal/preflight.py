"""`simmer check --run`: the preflight of every profile that has scripts. It calls no model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from bot.concurrency import Stopped
from bot.config.layers import every_profile
from bot.errors import Refusal, SimmerError
from bot.loop import engine
from bot.measures.catalog import failure
from bot.model.catalog import ModelSpec, describe
from bot.model.messages import ModelRequest, Reply
from bot.model.progress import Progress
from bot.model.transport import Transport
from bot.report import table
from bot.run.state import Run
from bot.settings import Settings
from bot.terminal import display
from bot.terminal.check import profile_title
from bot.terminal.display import text
from bot.terminal.new_run import Project, Selection, new_run, open_project
from bot.terminal.progress import in_progress

_LINES_OF_A_FAILURE = 15
_SIGHTS = {
    "seen": "The scripts see the target.",
    "unseen": "The scripts do not see the target.",
    "unknown": "Whether the scripts see the target could not be told.",
}


class _NoModel(Transport):
    """A transport for work that calls no model, and so needs no key."""

    def describe(self, model: str) -> ModelSpec:
        return describe(model)

    def check(self, model: str) -> None:
        """Nothing is missing for a model that is not called."""

    def send(self, request: ModelRequest, progress: Progress) -> Reply:
        raise AssertionError("the preflight called a model")


def try_scripts(config: Path | None, settings: Settings, environ: Mapping[str, str]) -> bool:
    """Whether every profile's scripts can start, and none is known to miss its target."""
    project, console = open_project(Path(), config, settings, environ), Console(highlight=False)
    profiles = [name for name, options in every_profile(project.config).items() if options.scripts]
    if not profiles:
        console.print(text("The config has no scripts, so there is nothing to run."))
    failures = 0
    for profile in profiles:
        try:
            outcome, said = _tried(project, profile)
        except Stopped:
            raise
        except SimmerError as error:
            outcome, said = "FAIL", display.explained(error)
        console.print(text(f"{outcome:4} {profile_title(profile)}: {said}"), soft_wrap=True)
        failures += outcome == "FAIL"
    return not failures


def _tried(project: Project, profile: str | None) -> tuple[str, str]:
    """The outcome in a word, and what was found."""
    whole = Selection(paths=(), profile=profile, keys={})
    options, _ = project.place(whole).options()
    paths = () if options.paths or options.workspace else (".",)
    try:
        local = new_run(project, replace(whole, paths=paths))
    except Refusal as error:  # too many files, say, which a pull request's few would not be
        return "skip", f"{error} `simmer run PATH --plan` tries the scripts on the files you name."
    with in_progress(local, replace(project, transport=_NoModel())) as context:
        run = engine.preflight(local.run.guarded_by({}), context)  # they get their own turn
    return "FAIL" if run.sight == "unseen" else "ok", " ".join(_findings(run))


def _findings(run: Run) -> Iterator[str]:
    seed = run.unjudged_seed
    assert seed is not None
    yield from (
        f"{name}: {cell}." for name, cell in table.measured(run, seed).items() if cell != "–"
    )
    yield _SIGHTS[run.sight or "unknown"] if run.options.preflight else "`preflight` is off."
    yield from run.notices if run.sight == "unseen" else ()
    if failed := failure(run, seed):
        first, *lines = failed.strip().split("\n")
        ending = display.shortened("\n".join([first, *lines[-_LINES_OF_A_FAILURE:]]))
        yield f"A run would start from this failure:\n{ending}"
