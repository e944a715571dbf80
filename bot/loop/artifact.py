"""The text under refinement: where it began, each candidate, and the edge it must stay within."""

import json
from dataclasses import dataclass, field
from hashlib import sha256

from bot.config.schema import Options
from bot.errors import Refusal
from bot.loop.brief import Brief
from bot.workspace.boundary import Boundary
from bot.workspace.files import Files, Tree, as_text, is_json
from bot.workspace.protection import Protection
from bot.workspace.scripts import scripts_run_by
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
    target, options = brief.target, brief.options
    has_json = options.evaluator or options.validator or any(map(is_json, target.paths))
    if isinstance(options.output_contract, dict) and not has_json:
        raise Refusal(
            "`output_contract` is a JSON Schema, but the target has no `.json` file and no command "
            "prints JSON. Add `validate` or `evaluator`, or describe the contract in words."
        )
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
            may_nest=target.may_nest,
        )
    )


def protection_for(options: Options, named: tuple[str, ...]) -> Protection:
    # Only the config can say that a script is the thing to tune, and not what checks it.
    scripts = scripts_of(options) - {pattern.lstrip("/") for pattern in options.paths}
    return Protection(
        protect=options.protect,
        holdout_paths=options.holdout_paths,
        output_dir=options.output_dir,
        scripts=scripts,
        holdout_scripts=scripts - scripts_of(options.but(holdout=None)),
        guards_tests=bool(options.evaluator or options.validator),
        named=named,
    )


def scripts_of(options: Options) -> set[str]:
    directory = options.workspace or "."
    return {path for command in options.commands for path in scripts_run_by(command, directory)}


def digest(candidate: Files) -> str:
    return sha256(json.dumps(sorted(candidate.items())).encode()).hexdigest()
