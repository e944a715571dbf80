"""The gate in a terminal: the files as they are now, against where their branch began."""

import json
from pathlib import Path

from rich.console import Console

from bot.config.layers import gated_profiles, options_for
from bot.errors import Refusal
from bot.git.local_history import changed_since, check_out, fork_point
from bot.git.local_tree import LocalTree
from bot.hosts.gating import GatedChange, Side, is_for_the_gate, only_measures, run_gate
from bot.report import gate
from bot.report.blocks import Paragraph
from bot.terminal import display
from bot.terminal.check import find_config, read_config
from bot.terminal.new_run import Project, Selection, named_files, select
from bot.terminal.order import LocalOrder
from bot.terminal.progress import hosted


def gate_if_asked(order: LocalOrder, project: Project) -> int | None:
    """The exit status; or None if the order is for an ordinary run."""
    if order.continues or order.only_plans or not only_measures(order.keys):
        return None
    selection = Selection(paths=(), profile=None, keys=order.keys)
    place = project.place(select(order, project) if order.paths else selection)
    if not is_for_the_gate(place, bool(order.paths)):
        return None
    commit = fork_point(project.root, order.base)
    with hosted(project) as (host, control):
        change = _change(order, project, commit, host.scratch / "base")
        result = run_gate(place, change, bool(order.paths), host, control, host.scratch / "run")
    base = Paragraph(f"The base is commit {commit[:7]}." if commit else "", "footer")
    display.report(Console(stderr=order.as_json, highlight=False), *gate.blocks(result), base)
    if order.as_json:
        print(json.dumps(gate.figures(result), indent=2))
    return 2 if isinstance(result.error, Refusal) else int(not result.passes)


def _change(
    order: LocalOrder, project: Project, commit: str | None, directory: Path
) -> GatedChange:
    root, config = project.root, project.config
    gated = (options_for(config, profile) for profile in gated_profiles(config))
    tree = project.tree([path for options in gated for path in named_files(root, (), options)])
    head = Side(tree, config)
    if commit is None:
        return GatedChange(base=None, head=head, paths=(), trusted=tree)
    check_out(root, commit, directory := directory.resolve())
    given = order.config.resolve() if order.config else find_config(root)
    file = directory / given.relative_to(root) if given and given.is_relative_to(root) else None
    try:
        base_config = read_config(file) if file else None
    except Refusal:  # it had none, or this change mends it
        base_config = None
    base = Side(LocalTree(directory, ()), base_config)
    return GatedChange(base=base, head=head, paths=changed_since(root, commit), trusted=tree)
