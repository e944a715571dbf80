"""Which files, and which parts of them, a command is about."""

import re
from dataclasses import replace

from bot.config.schema import Config, Options
from bot.errors import Refusal
from bot.git.commit_tree import GitTree
from bot.git.files import Files, NotText, lines_of, plain
from bot.github.payloads import ChangedFile, Comment
from bot.pulls.command import commands
from bot.pulls.parse.names import Named, first_token, split_names
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.review_lines import commented_lines
from bot.target.definition import Target
from bot.target.from_failures import provisional_target
from bot.target.sections import enclosing_sections, is_prose, touched_lines
from bot.target.selection import Wanted, choose_target

_SUFFIXES = {"markdown": "md", "text": "txt", "python": "py", "javascript": "js", "": "md"}


def names_in(order: RunOrder, config: Config, head: GitTree, comment: Comment | None) -> Named:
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


def pasted_target(language: str, text: str) -> Target:
    name = re.sub(r"\W.*", "", language.lower())[:12]
    path = f"pasted.{_SUFFIXES.get(name, name)}"
    if not text.strip():
        raise NotText("The pasted block", "empty", "Put the text to refine inside it.")
    return Target(kind="pasted", paths=(path,))


def files_target(
    head: GitTree, options: Options, wanted: Wanted, changed: dict[str, ChangedFile]
) -> Target:
    """A pull request that only adds a failing test has nothing to edit until the tests have run."""
    is_repair = wanted.needs_evaluator or options.until == "pass"
    can_follow = is_repair and options.has_checks
    target = (provisional_target if can_follow else choose_target)(head, options, wanted)
    others = {path: "not named" for path in changed if path not in target.paths}
    return replace(target, left_out=dict(sorted((others | target.left_out).items())))


def scoped(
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
        if scope == "file" or file is None or file.status == "added" or path == options.promptfoo:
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
