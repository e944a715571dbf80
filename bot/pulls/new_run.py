"""Turns a command, the config and the pull request into a new run. Costs no model call."""

from dataclasses import replace

from bot.concurrency import spawn
from bot.config.ceilings import check_cases_run_without_scripts, without_scripts
from bot.config.layers import pattern_for
from bot.config.schema import Options
from bot.errors import Refusal
from bot.evaluate.detect_evaluator import needs_tests
from bot.hosts.starting import start, with_tests_asked_for
from bot.markup import joined
from bot.measures.catalog import measures_of
from bot.pulls.context import CommandContext
from bot.pulls.discussion import CONTEXT_CHARACTERS
from bot.pulls.hidden_files import HiddenFiles
from bot.pulls.memory import earlier_misses, remembering
from bot.pulls.origin import Origin
from bot.pulls.parse.command_line import without_html_comments
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.place import FORK_NOTICE, PullPlace
from bot.pulls.pull_diffs import pull_diffs
from bot.pulls.run_target import files_target, names_in, pasted_target, scoped
from bot.pulls.running import PullRun
from bot.pulls.store.run_branch import check_room_for_records
from bot.run.instructions import Instruction
from bot.target.boundary import open_boundary
from bot.target.opening import opening
from bot.target.selection import Wanted, choose_profile, seedless_target


def new_run(context: CommandContext, order: RunOrder) -> PullRun:
    clone, keys, comment = context.clone, order.keys, context.request.comment
    pull, halt = clone.pull, context.control.halt
    listing = spawn(lambda: context.api.changed_files(pull.number))
    discussion = context.discussion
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
    origin = Origin(
        pull=pull.number,
        number=clone.latest_run + 1,
        base=head.commit,
        command=context.request.key,
        head=head.commit,
        profile=profile,
        overrides=keys.overrides,
        own_config=keys.own_config,
        is_fresh=keys.is_fresh,
    )
    place = PullPlace.of(context, origin, keys.sha)
    options, notices = place.options()
    hidden = HiddenFiles(config, options, head)
    hidden.check_place(comment)
    renamed = {path for path in changed if path not in hidden and hidden.include(changed[path])}
    wanted = replace(wanted, changed=tuple(path for path in unnamed if path not in renamed))
    if renamed:
        patterns = (*options.holdout_paths, *map(pattern_for, sorted(renamed)))
        options = options.overlaid(Options(holdout_paths=patterns))
    if "cases" in keys.overrides:
        hidden.check_cases(clone.trusted, pull.is_fork)
    check_room_for_records(head, options.output_dir)
    if FORK_NOTICE in notices and wanted.needs_evaluator:
        raise Refusal(f"That takes running the tests. {FORK_NOTICE}")

    if pasted:
        check_cases_run_without_scripts(options, "No script runs on pasted text. Name a file.")
        target, options = pasted_target(pasted.language, pasted.text), without_scripts(options)
    elif order.is_new:
        target = seedless_target(head, options, named.paths[0])
    else:
        target = files_target(head, options, wanted, changed)
        if not named.paths and Instruction(said).is_about_the_review:
            reviewed = (thread.path for thread in halt.result(threads) if thread.path not in hidden)
            target = opening(target, head, options, reviewed, "edit")
        target = with_tests_asked_for(target, head, options, said)
    boundary = open_boundary(target, options, head, pasted.text if pasted else "")
    files = boundary.original
    if target.kind in ("file", "workspace"):
        target, unscoped = scoped(target, options, files, changed, head, comment)
        boundary, notices = replace(boundary, sections=target.sections), notices + unscoped

    said = discussion.without_our_words(said, files)
    run = start(
        place, options, target, boundary, said, names_files=bool(named.paths), trusted=clone.trusted
    )
    description = discussion.without_our_words(without_html_comments(pull.body or ""), files)
    open_to_review = {path: text for path, text in files.items() if path != options.promptfoo}
    in_reach, out_of_reach = discussion.by_reach(halt.result(threads), open_to_review)
    brief = replace(
        run.brief,
        guidance=joined(run.brief.guidance, order.inherited),
        remarks=discussion.remarks(files),
        diffs={} if pasted else pull_diffs(changed.values(), boundary, hidden),
        title=pull.title,
        description=description[:CONTEXT_CHARACTERS],
        threads=in_reach,
        threads_out_of_reach=out_of_reach,
    )
    run = replace(run, brief=brief)
    if any(measure.HOLDS_BACK for measure in measures_of(run)):
        run = replace(run, held_back_misses=earlier_misses(context))
    if not keys.is_fresh:
        run = remembering(run, context)
    return PullRun(run.noting(*notices), boundary, origin)
