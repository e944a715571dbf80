"""Makes a new run on a target that its host has chosen. Costs no model call."""

from dataclasses import replace

from bot.config.layers import every_profile, options_for
from bot.config.schema import Options
from bot.evaluate.detect_evaluator import evaluator_hint
from bot.git.files import Tree
from bot.hosts.place import Place
from bot.markup import first_few, sharing
from bot.run.brief import Brief
from bot.run.instructions import Instruction, Words, read_instructions, with_instructions
from bot.run.permissions import asks_to_add_tests, asks_to_change_tests
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.definition import EditRight, Target
from bot.target.guides import GUIDE_CHARACTERS, guide_paths
from bot.target.opening import with_its_tests
from bot.target.protection import Protection
from bot.target.view import View

_SAID_OF = "Said of "


def with_tests_asked_for(target: Target, tree: Tree, options: Options, text: str) -> Target:
    if target.kind not in ("file", "workspace") or not asks_to_add_tests(text):
        return target
    access: EditRight = "edit" if asks_to_change_tests(text) else "add"
    return with_its_tests(target, tree, options, access)


def start(
    place: Place,
    options: Options,
    target: Target,
    boundary: Boundary,
    text: str,
    *,
    names_files: bool,
    trusted: Tree,
) -> Run:
    """`text` is the command's words. The style guides come from `trusted`."""
    files, is_own = boundary.original, "criteria" in place.keys
    words = Words("", text) if target.kind == "seedless" else place.words(text, files)
    brief = Brief(
        target=target,
        options=options,
        criteria_from="comment" if is_own else "config" if options.criteria else "inferred",
        instructions=with_instructions((), read_instructions(words.lasting)),
        guidance=words.guidance,
        guides=_style_guides(place, options, replace(boundary, tree=trusted)),
        follows_failures=not names_files and options.has_checks,
    )
    hint = evaluator_hint(options_for(place.config, place.profile), target, text, boundary.tree)
    run = Run(brief=brief, original=files, planned=options.iterations)
    run = place.guarded(run, boundary.tree.kinds if brief.follows_failures else ())
    return run if run.brief.other_profiles else run.noting(hint)


def _style_guides(place: Place, options: Options, boundary: Boundary) -> dict[str, str]:
    profiles = every_profile(place.config).values()
    protections = [Protection(each) for each in profiles]
    wanted = (
        path
        for path in guide_paths(boundary.tree, options.guides)
        if path not in boundary.paths and not any(each.hides(path) for each in protections)
    )
    return sharing(GUIDE_CHARACTERS, View(boundary, {}).texts(wanted))


def with_instructions_of(earlier: Brief, brief: Brief) -> Brief:
    """ "No jargon" holds for any file, and "lose the table" does not. The roles can tell which."""
    texts = [one.text for one in earlier.instructions if not one.refers_to]
    named = earlier.target.named
    if named and not {*brief.target.paths} <= {*earlier.target.paths}:
        scope = f"{first_few(named, 3)}, and to hold elsewhere only if it is a general rule: "
        texts = [it if it.startswith(_SAID_OF) else _SAID_OF + scope + it for it in texts]
    carried = (Instruction(text, given_at=0) for text in texts)
    return replace(brief, instructions=with_instructions(carried, brief.instructions))


def with_criteria_of(earlier: Brief, brief: Brief) -> Brief:
    kept = Options(criteria=earlier.options.criteria, primary=earlier.options.primary)
    return replace(brief, options=brief.options.overlaid(kept), criteria_from=earlier.criteria_from)
