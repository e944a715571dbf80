"""Turns a command, the config and the pull request into a new run. Costs no model call."""

import re
from dataclasses import replace

from bot.concurrency import spawn
from bot.config.schema import Config, Options
from bot.errors import Refusal
from bot.evaluate.detect_evaluator import needs_a_command, suggestion
from bot.git.clone import GitTree
from bot.git.files import Files, NotText, lines_of, plain
from bot.github.payloads import ChangedFile, Comment
from bot.pulls.command import commands
from bot.pulls.context import CommandContext
from bot.pulls.parse.command_line import without_html_comments
from bot.pulls.parse.names import Named, first_token, split_names
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.reopening import OpenedRun
from bot.pulls.review_context import (
    CONTEXT_CHARACTERS,
    around_the_command,
    commented_lines,
    joined,
    open_threads,
)
from bot.pulls.store.run_branch import check_room_for_records
from bot.pulls.trust import FORK_NOTICE, trusted_options, without_scripts
from bot.run.brief import Brief
from bot.run.state import Origin, Run
from bot.target.boundary import open_boundary
from bot.target.definition import Target
from bot.target.sections import enclosing_sections, is_prose, touched_lines
from bot.target.selection import Wanted, choose_profile, choose_target, seedless_target

THREADS = 30
_SUFFIXES = {"markdown": "md", "text": "txt", "python": "py", "javascript": "js", "": "md"}


def new_run(context: CommandContext, order: RunOrder, number: int) -> OpenedRun:
    keys, pull, api, comment = order.keys, context.clone.pull, context.api, context.request.comment
    listing = spawn(lambda: api.changed_files(pull.number))
    threads = spawn(lambda: open_threads(api, pull.number))
    config, head = context.clone.config(keys.own_config), context.clone.head
    changed = {file.filename: file for file in listing.result()}

    named = _named(order, config, head, comment)
    pasted = order.fence if not (named.paths or named.profile) else None
    wanted = Wanted(named.paths, named.profile, () if named.paths else tuple(changed))
    profile = None if pasted else choose_profile(config, wanted, head)
    options, notices = trusted_options(
        context.host, config, profile, keys, head.commit, pull.is_fork
    )
    check_room_for_records(head, options.output_dir)

    guidance = order.guidance.replace(pasted.source, "") if pasted else order.guidance
    guidance = joined(named.guidance, guidance)
    if FORK_NOTICE in notices and needs_a_command(guidance):
        raise Refusal(f"That takes running the tests. {FORK_NOTICE}")
    if pasted:
        target, options = _pasted_target(pasted.language, pasted.text), without_scripts(options)
    elif order.is_new:
        target = seedless_target(head, options, named.paths[0])
    else:
        target = choose_target(head, options, wanted)
        target = replace(target, left_out=_left_out(target, changed))

    original = open_boundary(target, options, head, pasted.text if pasted else "")
    if target.kind in ("file", "workspace"):
        target, unscoped = _scoped(target, options, original.original, changed, head, comment)
        notices += unscoped
    boundary = replace(original, sections=target.sections)
    is_own = "criteria" in keys.overrides.model_fields_set
    brief = Brief(
        target=target,
        options=options,
        criteria_from="comment" if is_own else "config" if options.criteria else "inferred",
        guidance=joined(guidance, around_the_command(api, pull.number, comment, boundary.original)),
        title=pull.title,
        description=without_html_comments(pull.body or "")[:CONTEXT_CHARACTERS],
        threads=tuple(thread for thread in threads.result() if thread.path in target.paths)[
            :THREADS
        ],
    )
    origin = Origin(
        pull=pull.number,
        number=number,
        base=head.commit,
        command=context.request.key,
        profile=profile,
        overrides=keys.overrides.model_dump(mode="json", exclude_unset=True),
        own_config=keys.own_config,
    )
    run = Run(brief=brief, original=boundary.original, planned=options.iterations, origin=origin)
    hint = None if FORK_NOTICE in notices else suggestion(options, target, brief.guidance, head)
    return OpenedRun(run.noting(*notices, hint), boundary)


def _named(order: RunOrder, config: Config, head: GitTree, comment: Comment | None) -> Named:
    if order.is_new:
        path, description = first_token(order.line)
        if not re.search(r"[./]|^[A-Z]+$", path) or not (description or order.guidance):
            raise Refusal(
                "`new` takes a path and a description, as in "
                "`/simmer new docs/faq.md answers to the five commonest questions`."
            )
        return Named((path.removeprefix("./"),), None, description)
    if order.names:
        return order.names
    named = split_names(order.line, head.kinds, config.profiles, ["new", *filter(None, commands())])
    if comment and comment.path and not (named.paths or named.profile):
        if comment.path not in head.kinds:
            raise Refusal(f"`{comment.path}` is no longer in this pull request's files.")
        return Named((comment.path,), None, named.guidance)
    return named


def _pasted_target(language: str, text: str) -> Target:
    name = re.sub(r"\W.*", "", language.lower())[:12]
    path = f"pasted.{_SUFFIXES.get(name, name)}"
    if not text.strip():
        raise NotText("The pasted block", "empty", "Put the text to refine inside it.")
    return Target(kind="pasted", paths=(path,))


def _left_out(target: Target, changed: dict[str, ChangedFile]) -> dict[str, str]:
    others = {path: "not named" for path in changed if path not in target.paths}
    return dict(sorted((others | target.left_out).items()))


def _scoped(
    target: Target,
    options: Options,
    original: Files,
    changed: dict[str, ChangedFile],
    head: GitTree,
    comment: Comment | None,
) -> tuple[Target, list[str]]:
    sections, notices = {}, []
    for path, text in original.items():
        file = changed.get(path)
        scope = options.scope or ("changes" if is_prose(path) else "file")
        if scope == "file" or file is None or file.status == "added":
            continue
        # The listing follows the branch, which may have moved since its head was pinned.
        if not file.patch or file.sha != head.blob(path):
            notices.append(f"GitHub gave no diff for `{path}`, so all of it is in scope.")
            continue
        touched = touched_lines(file.patch)
        if comment and comment.path == path:
            touched |= set(commented_lines(comment))
        found = tuple(enclosing_sections(path, text, touched))
        if found and found != ((0, len(lines_of(plain(text)))),):
            sections[path] = found
    return replace(target, sections=sections), notices[:5]
