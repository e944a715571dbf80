"""The text under refinement: where it began, each candidate, and the edge it must stay within."""

import json
from dataclasses import dataclass, field
from hashlib import sha256

from bot.errors import Refusal
from bot.git.files import Files, Tree, as_text, is_json
from bot.run.brief import Brief
from bot.target.boundary import Boundary
from bot.target.protection import protection_for
from bot.target.view import View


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


def digest(candidate: Files) -> str:
    return sha256(json.dumps(sorted(candidate.items())).encode()).hexdigest()
