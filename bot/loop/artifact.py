"""The text under refinement: where it began, each candidate, and the edge it must stay within."""

import json
from dataclasses import dataclass, field
from hashlib import sha256

from bot.config.schema import Options
from bot.loop.brief import Brief
from bot.workspace.boundary import Boundary
from bot.workspace.files import Files, Tree, as_text
from bot.workspace.protection import Protection, scripts_run_by
from bot.workspace.view import View


@dataclass(frozen=True)
class Artifact:
    boundary: Boundary
    candidates: dict[int, Files] = field(default_factory=dict)  # by iteration

    @property
    def original(self) -> Files:
        """The target before the run. It is the seed, except where a first draft is written."""
        return self.boundary.original

    def view(self, candidate: Files) -> View:
        return View(self.boundary, candidate)


def open_artifact(brief: Brief, tree: Tree, pasted: str = "") -> Artifact:
    target = brief.target
    if target.kind == "pasted":
        original = {target.paths[0]: pasted}
    else:
        original = {path: as_text(path, data) for path, data in tree.read(target.paths).items()}
    return Artifact(
        Boundary(
            tree=tree,
            protection=protection_for(brief.options, target.named),
            original=original,
            paths=target.paths,
            directories=target.directories,
            patterns=() if target.named else brief.options.paths,
            sections=target.sections,
        )
    )


def protection_for(options: Options, named: tuple[str, ...]) -> Protection:
    return Protection(
        protect=options.protect,
        holdout_paths=options.holdout_paths,
        output_dir=options.output_dir,
        scripts=scripts_of(options),
        guards_tests=bool(options.evaluator or options.validator),
        named=named,
    )


def scripts_of(options: Options) -> set[str]:
    directory = options.workspace or "."
    return {path for command in options.commands for path in scripts_run_by(command, directory)}


def digest(candidate: Files) -> str:
    return sha256(json.dumps(sorted(candidate.items())).encode()).hexdigest()
