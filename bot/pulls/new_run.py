"""Turns a command, the config and the pull request into a new run. Costs no model call."""

from dataclasses import replace

from bot.concurrency import spawn
from bot.config.layers import pattern_for
from bot.config.schema import Options
from bot.errors import Refusal
from bot.evaluate.detect_evaluator import evaluator_hint, needs_tests
from bot.pulls.command_words import Words, command_words
from bot.pulls.context import CommandContext
from bot.pulls.discussion import CONTEXT_CHARACTERS, Discussion, joined, out_of_reach
from bot.pulls.hidden_files import HiddenFiles
from bot.pulls.memory import earlier_misses, remembering
from bot.pulls.parse.command_line import without_html_comments
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.reopening import OpenedRun
from bot.pulls.repository_context import pull_diffs, style_guides
from bot.pulls.run_target import files_target, names_in, pasted_target, scoped
from bot.pulls.store.run_branch import check_room_for_records
from bot.pulls.trust import FORK_NOTICE, trusted_guards, trusted_options, without_scripts
from bot.run.brief import Brief
from bot.run.instructions import read_instructions, with_instructions
from bot.run.state import Origin, Run
from bot.target.boundary import open_boundary
from bot.target.selection import Wanted, choose_profile, seedless_target


def new_run(context: CommandContext, order: RunOrder, number: int) -> OpenedRun:
    """`number` is 0 for a plan."""
    clone, keys, comment = context.clone, order.keys, context.request.comment
    pull, halt = clone.pull, context.control.halt
    listing = spawn(lambda: context.api.changed_files(pull.number))
    discussion = Discussion(context)
    threads = spawn(discussion.open_threads)
    config, head = clone.config(keys.own_config), clone.head
    changed = {file.filename: file for file in halt.result(listing)}

    named = names_in(order, config, head, comment)
    pasted = order.fence if not (named.paths or named.profile) else None
    said = joined(named.guidance, order.guidance.replace(pasted.source if pasted else "", ""))
    unnamed = () if named.paths else tuple(changed)
    wanted = Wanted(
        named.paths,
        named.profile,
        unnamed,
        moved=tuple(path for path in unnamed if changed[path].is_only_moved),
        needs_evaluator=needs_tests(joined(said, order.inherited)),
    )
    profile = None if pasted else choose_profile(config, wanted, head)
    options, notices = trusted_options(
        context.host, config, profile, keys, head.commit, pull.is_fork
    )
    hidden = HiddenFiles(config, options)
    hidden.check_place(comment)
    renamed = {path for path in changed if path not in hidden and hidden.include(changed[path])}
    wanted = replace(wanted, changed=tuple(path for path in unnamed if path not in renamed))
    if renamed:
        patterns = (*options.holdout_paths, *map(pattern_for, sorted(renamed)))
        options = options.overlaid(Options(holdout_paths=patterns))
    if keys.overrides.cases:
        hidden.check_cases(clone.trusted, pull.is_fork)
    check_room_for_records(head, options.output_dir)
    if FORK_NOTICE in notices and wanted.needs_evaluator:
        raise Refusal(f"That takes running the tests. {FORK_NOTICE}")

    if pasted:
        target, options = pasted_target(pasted.language, pasted.text), without_scripts(options)
    elif order.is_new:
        target = seedless_target(head, options, named.paths[0])
    else:
        target = files_target(head, options, wanted, changed)
    boundary = open_boundary(target, options, head, pasted.text if pasted else "")
    files = boundary.original
    if target.kind in ("file", "workspace"):
        target, unscoped = scoped(target, options, files, changed, head, comment)
        boundary, notices = replace(boundary, sections=target.sections), notices + unscoped

    if order.is_new:
        words = Words("", discussion.without_our_words(said, files))
    else:
        words = command_words(said, comment, discussion, files)
    description = discussion.without_our_words(without_html_comments(pull.body or ""), files)
    is_own = "criteria" in keys.overrides.model_fields_set
    brief = Brief(
        target=target,
        options=options,
        criteria_from="comment" if is_own else "config" if options.criteria else "inferred",
        instructions=with_instructions((), read_instructions(words.lasting)),
        guidance=joined(words.guidance, order.inherited),
        remarks=discussion.remarks(files),
        guides=style_guides(clone.trusted, options, boundary, hidden),
        diffs={} if pasted else pull_diffs(changed.values(), boundary, hidden),
        follows_failures=not named.paths and bool(options.evaluator or options.validator),
        title=pull.title,
        description=description[:CONTEXT_CHARACTERS],
        threads=discussion.on_files(halt.result(threads), files),
        threads_out_of_reach=out_of_reach(halt.result(threads), files),
    )
    origin = Origin(
        pull=pull.number,
        number=number,
        base=head.commit,
        command=context.request.key,
        profile=profile,
        overrides=keys.stored,
        own_config=keys.own_config,
    )
    hint = None if FORK_NOTICE in notices else evaluator_hint(options, target, said, head)
    run = Run(brief=brief, original=files, planned=options.iterations, origin=origin)
    run = run.guarded_by(trusted_guards(context.host, config, run, keys, pull.is_fork))
    if number != 1 and options.cases:
        run = replace(run, held_back_misses=earlier_misses(clone))
    if number != 1 and not keys.is_fresh:
        run = remembering(run, context)
    return OpenedRun(run.noting(*notices, hint), boundary)
