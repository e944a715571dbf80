"""Turns a command, the config and the pull request into a new run. Costs no model call."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from bot.concurrency import spawn
from bot.config.schema import Config, Options
from bot.errors import Refusal
from bot.evaluate.detect_evaluator import needs_a_command, suggestion
from bot.git.files import NotText, lines_of, plain
from bot.github.client import Denied
from bot.github.payloads import ChangedFile, Comment
from bot.pulls.branch import check_room_for_records
from bot.pulls.commands import Named, Refine
from bot.pulls.desk import Desk
from bot.pulls.naming import first_token, split_names
from bot.pulls.parse.command_line import find_command, without_html_comments
from bot.pulls.trust import FORK_NOTICE, trusted_options, without_commands
from bot.run.artifact import Artifact, open_artifact
from bot.run.brief import Brief, ReviewThread
from bot.run.state import Origin, Run
from bot.target.definition import Target
from bot.target.sections import enclosing_sections, is_prose, touched_lines
from bot.target.selection import Wanted, choose_profile, choose_target, seedless_target

log = logging.getLogger(__name__)

THREADS = 30
CONTEXT_CHARACTERS = 4_000
_SUFFIXES = {"markdown": "md", "text": "txt", "python": "py", "javascript": "js", "": "md"}


def new_run(desk: Desk, command: Refine, number: int) -> tuple[Run, Artifact]:
    keys, pull = command.keys, desk.pull
    listing = spawn(lambda: desk.api.changed_files(pull.number))
    threads = spawn(lambda: _open_threads(desk))
    config = desk.config(keys.own_config)
    changed = {file.filename: file for file in listing.result()}

    named = _named(desk, command, config)
    pasted = command.fence if not (named.paths or named.profile) else None
    wanted = Wanted(named.paths, named.profile, () if named.paths else tuple(changed))
    profile = None if pasted else choose_profile(config, wanted, desk.head)
    options, notices = trusted_options(desk, config, profile, keys, desk.head.commit)
    check_room_for_records(desk.head, options.output_dir)

    guidance = command.guidance.replace(pasted.source, "") if pasted else command.guidance
    guidance = _joined(named.guidance, guidance)
    if FORK_NOTICE in notices and needs_a_command(guidance):
        raise Refusal(f"That takes running the tests. {FORK_NOTICE}")
    if pasted:
        target, options = _pasted_target(pasted.language, pasted.text), without_commands(options)
    elif command.is_new:
        target = seedless_target(desk.head, options, named.paths[0])
    else:
        target = choose_target(desk.head, options, wanted)
        target = replace(target, left_out=_left_out(target, changed))

    is_own = "criteria" in keys.overrides.model_fields_set
    brief = Brief(
        target=target,
        options=options,
        criteria_from="comment" if is_own else "config" if options.criteria else "inferred",
        title=pull.title,
        description=without_html_comments(pull.body or "")[:CONTEXT_CHARACTERS],
        threads=tuple(thread for thread in threads.result() if thread.path in target.paths)[
            :THREADS
        ],
    )
    artifact = open_artifact(brief, desk.head, pasted.text if pasted else "")
    brief = brief.but(guidance=_joined(guidance, _review_context(desk, artifact)))
    if target.kind in ("file", "workspace"):
        target, unscoped = _scoped(desk, target, options, artifact, changed)
        brief, notices = brief.but(target=target), [*notices, *unscoped]
        artifact = open_artifact(brief, desk.head)
    origin = Origin(
        pull=pull.number,
        number=number,
        base=desk.head.commit,
        command=desk.request.key,
        profile=profile,
        overrides=keys.overrides.model_dump(mode="json", exclude_unset=True),
        own_config=keys.own_config,
    )
    run = Run(brief=brief, planned=options.iterations, origin=origin)
    hint = None if FORK_NOTICE in notices else suggestion(brief, desk.head)
    return run.noting(*notices, hint), artifact


def _named(desk: Desk, command: Refine, config: Config) -> Named:
    if command.is_new:
        path, description = first_token(command.line)
        if not re.search(r"[./]|^[A-Z]+$", path) or not (description or command.guidance):
            raise Refusal(
                "`new` takes a path and a description, as in "
                "`/simmer new docs/faq.md answers to the five commonest questions`."
            )
        return Named((path.removeprefix("./"),), None, description)
    if command.names:
        return command.names
    named = split_names(command.line, desk.head.kinds, config.profiles)
    comment = desk.request.comment
    if comment and comment.path and not (named.paths or named.profile):
        if comment.path not in desk.head.kinds:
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
    desk: Desk,
    target: Target,
    options: Options,
    artifact: Artifact,
    changed: dict[str, ChangedFile],
) -> tuple[Target, list[str]]:
    sections, notices = {}, []
    comment = desk.request.comment
    for path, text in artifact.original.items():
        file = changed.get(path)
        scope = options.scope or ("changes" if is_prose(path) else "file")
        if scope == "file" or file is None or file.status == "added":
            continue
        # The listing follows the branch, which may have moved since its head was pinned.
        if not file.patch or file.sha != desk.head.blob(path):
            notices.append(f"GitHub gave no diff for `{path}`, so all of it is in scope.")
            continue
        touched = touched_lines(file.patch)
        if comment and comment.path == path:
            touched |= set(_commented_lines(comment))
        found = tuple(enclosing_sections(path, text, touched))
        if found and found != ((0, len(lines_of(plain(text)))),):
            sections[path] = found
    return replace(target, sections=sections), notices[:5]


def _open_threads(desk: Desk) -> list[ReviewThread]:
    """Only what people with write access said: anyone can comment on a public pull request."""
    can_write = cache(desk.api.can_write)
    threads = []
    try:
        for thread in desk.api.open_threads(desk.pull.number):
            said = [
                comment
                for comment in thread.comments
                if comment.author
                and not find_command(comment.body)
                and can_write(comment.author.login)
            ]
            if said:
                text = _joined(*(comment.body for comment in said))[:CONTEXT_CHARACTERS]
                threads.append(
                    ReviewThread(path=thread.path, line=thread.line, text=text, url=said[0].url)
                )
    except Denied as error:
        log.warning("review threads cannot be read: %s", error)
    return threads


def _review_context(desk: Desk, artifact: Artifact) -> str:
    """For a command in a review comment: the lines it is on, and its thread so far."""
    comment = desk.request.comment
    if not comment or not comment.path or comment.path not in artifact.original:
        return ""
    lines, span = lines_of(plain(artifact.original[comment.path])), _commented_lines(comment)
    quoted = "".join(lines[span.start : span.stop])[:CONTEXT_CHARACTERS]
    earlier: Sequence[Comment] = ()
    if root := comment.in_reply_to_id:
        earlier = desk.api.comments(desk.pull.number, None, review=True)
    said = [
        other.body[:CONTEXT_CHARACTERS]
        for other in earlier
        if root in (other.id, other.in_reply_to_id)
        and other.id != comment.id
        and other.user
        and desk.api.can_write(other.user.login)
    ]
    return _joined(
        quoted and f"This is about lines {span.start + 1} to {span.stop}:\n{quoted}",
        "The review thread so far:" if said else "",
        *said,
    )


def _commented_lines(comment: Comment) -> range:
    return (
        range((comment.start_line or comment.line) - 1, comment.line) if comment.line else range(0)
    )


def _joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())
