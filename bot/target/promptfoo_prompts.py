"""The prompts of a promptfoo config: the part of it that roles see, and how they may change."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from bot import limits
from bot.config.yaml_events import TooMuchYaml, bounded_events
from bot.git.files import Files, changed_paths, plain
from bot.markup import code, one_line

_TEXT_KEYS = ("prompts", "raw", "content", "text")
_NAMES_A_FILE = re.compile(r"[^\s{]*|(exec:|\w+://).*|.*(\.\w{1,5}(:[\w.]+)?|\*)")
# Each would run code, or bring in a variable or a file, which may hold the answer.
_ACTIVE = re.compile(r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|file://\S*", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x(\w{2})|u(\w{4})|U(\w{8})|(/)|\n\s*)")


def shown(files: Files, config: str | None) -> Files:
    """The files as a role may see them: of the config, only its `prompts`."""
    if config is None or config not in files:
        return files
    start, end, _ = _prompts_in(text := files[config])
    return {**files, config: text[start:end] + _line_end(text, end)}


def restored(edited: Files, files: Files, config: str | None) -> Files:
    """Undoes `shown`."""
    if config is None or config not in files or config not in edited:
        return edited
    start, end, _ = _prompts_in(text := files[config])
    prompts = edited[config].removesuffix(_line_end(text, end))
    if text[:end].endswith("\n") and not prompts.endswith("\n"):
        prompts += "\n"
    return {**edited, config: text[:start] + prompts + text[end:]}


def has_written_prompts(text: str) -> bool:
    return any(_is_text(key, event) for key, event in _prompts_in(text)[2])


def edit_failure(original: Files, candidate: Files, config: str) -> str:
    """Why this is more than a change to the prompts' words; or nothing."""
    if candidate.keys() != original.keys():
        return "no file may be added or deleted, since only the prompts' words may change"
    for path in changed_paths(original, candidate):
        before, after = original[path], candidate[path]
        if path == config and not _differ_only_in_texts(before, after):
            return (
                f"in {code(path)} only the texts of the prompts may change. They must stay valid "
                "YAML, in the same list, and none may look like a file's name"
            )
        before, after = (shown({path: text}, config)[path] for text in (before, after))
        if added := _active_parts(after) - _active_parts(before):
            return (
                f"{code(one_line(min(added), 60))} is new in {code(path)}. Use only the "
                "placeholders, tags and files that it had, exactly as they were written"
            )
    return ""


def _differ_only_in_texts(before: str, after: str) -> bool:
    (start, end, old), (_, new_end, new) = _prompts_in(before), _prompts_in(after)
    is_rest_kept = after.startswith(before[:start]) and after[new_end:] == before[end:]
    if not is_rest_kept or len(old) != len(new):
        return False
    return all(
        (_is_text(*one) and _is_text(*other) and one[1].anchor is other[1].anchor is None)
        or repr(one) == repr(other)
        for one, other in zip(old, new, strict=True)
    )


def _is_text(key: str, event: Any) -> bool:
    is_scalar = key in _TEXT_KEYS and isinstance(event, yaml.ScalarEvent)
    return is_scalar and not _NAMES_A_FILE.fullmatch(event.value.strip())


def _active_parts(text: str) -> set[str]:
    """Also where the escapes of JSON or YAML spell them."""

    def unescaped(found: re.Match[str]) -> str:
        with suppress(ValueError, OverflowError):  # then it is no escape
            return found[4] or chr(int(found[1] or found[2] or found[3] or "", 16))
        return "" if "\n" in found[0] else found[0]

    once = _ESCAPE.sub(unescaped, plain(text))
    twice = _ESCAPE.sub(unescaped, once.replace("\\\\", "\\"))  # JSON in a YAML text
    return {"".join(it.split()) for form in (text, once, twice) for it in _ACTIVE.findall(form)}


def _line_end(text: str, end: int) -> str:
    return "" if text[:end].endswith("\n") else "\r\n" if "\r\n" in text else "\n"


def _prompts_in(text: str) -> tuple[int, int, list[tuple[str, Any]]]:
    """Where `prompts` begins and ends, and its events. Comments below it are not a part of it."""
    start = end = 0
    events: list[tuple[str, Any]] = []
    shift = text.startswith("\ufeff")
    try:
        for keys, event in _with_keys(text[shift:]):
            if keys[:1] == ["prompts"]:
                start = start if events else event.start_mark.index + shift
                events.append((keys[-1], event))
                if event.end_mark.index > event.start_mark.index:  # a block's end has no width
                    end = event.end_mark.index + shift
    except (yaml.YAMLError, TooMuchYaml):
        return 0, 0, []
    return start, end, events


def _with_keys(text: str) -> Iterator[tuple[list[str], Any]]:
    """Each event, with the keys above it. A key stands under itself and an empty one."""
    keys: list[str] = []
    opened: list[int | None] = []  # for a mapping, how many nodes it has had
    for event in bounded_events(text, yaml.CBaseLoader, 2 * limits.CONFIG_DEPTH):
        if isinstance(event, yaml.CollectionEndEvent):
            if opened.pop():
                keys.pop()
            yield keys, event
            continue
        count = opened[-1] if opened else None
        if count is not None:
            opened[-1] = count + 1
        if count is not None and count % 2 == 0:
            keys = [*(keys[:-1] if count else keys), getattr(event, "value", "")]
            yield [*keys, ""], event
        else:
            yield keys, event
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(0 if isinstance(event, yaml.MappingStartEvent) else None)
