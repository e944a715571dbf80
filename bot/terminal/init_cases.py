"""The profiles that `simmer init` writes for a promptfoo config, and for a likely file of cases."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from bot import limits
from bot.config.layers import pattern_for
from bot.config.schema import Options, is_promptfoo_config
from bot.errors import Refusal
from bot.evaluate.cases.files import read_cases
from bot.evaluate.cases.formats import FORMATS
from bot.evaluate.cases.prompt import refuse_unsendable
from bot.git.files import EntryType, Tree, as_text, plain
from bot.target.promptfoo_files import files_of
from bot.target.selection import fit_files

_MOST_FILES = 5  # of each kind
_MOST_TRIED = 20
_ABOUT_CASES = re.compile(r"(?<![a-z])(eval\w*|cases|golden|datasets?)(?![a-z])", re.IGNORECASE)
_PROMPT = re.compile(r"prompt.*\.(md|txt|j2|jinja2?)$", re.IGNORECASE)
_NO_PROMPT = """\
  # These look like cases. Say what they are for, and remove the #.
  # {name}:
  #   cases: {cases}
  #   paths: [app/] # what may change
  #   function: app/main.py:answer # leave this out if `paths` is one bare prompt
"""
_NO_TEXT = """\
  # Only code writes this config's prompts. Name the text files that it reads, and remove the #.
  # {name}:
  #   cases: {cases}
  #   paths: [prompts/system.md]
"""


def case_profiles(tree: Tree) -> Iterator[str]:
    files = [path for path, kind in tree.kinds.items() if kind is EntryType.FILE]
    files.sort(key=lambda path: (path.count("/"), path))
    configs = list(filter(is_promptfoo_config, files))
    taken = set(configs)
    for number, config in enumerate(configs[:_MOST_FILES]):
        try:
            referred = files_of(tree, config)
            paths, _ = fit_files(tree, Options(cases=config), sorted({config, *referred.prompts}))
        except Refusal as error:
            print(f"Wrote no profile for it, since {error}")
            continue
        taken |= referred.every
        yield _profile(_numbered("promptfoo", number), config, list(paths), _NO_TEXT)
    rest = [path for path in files if path not in taken and not path.startswith(".")]
    likely = [it for it in rest if _ABOUT_CASES.search(it) and PurePosixPath(it).suffix in FORMATS]
    prompts = list(filter(_PROMPT.search, rest))[:_MOST_TRIED]
    found = [path for path in likely[:_MOST_TRIED] if _has_answers(tree, path, None)]
    for number, cases in enumerate(found[:_MOST_FILES]):
        stem = PurePosixPath(cases).stem
        named = [it for it in prompts if PurePosixPath(it).stem == stem]
        # A wrong guess would tune a prompt on the cases of another.
        guessed = named or (prompts if len(prompts) == len(found) == 1 else [])
        fitting = [it for it in guessed if len(guessed) == 1 and _has_answers(tree, cases, it)]
        yield _profile(_numbered("cases", number), cases, fitting, _NO_PROMPT)


def _has_answers(tree: Tree, path: str, prompt: str | None) -> bool:
    try:
        text = prompt and plain(as_text(prompt, tree.read([prompt])[prompt]))
        if prompt and text:
            refuse_unsendable(prompt, text)
        file = read_cases(path, tree.read([path], limits.CASE_FILE_BYTES)[path], text)
    except Refusal:
        return False
    return all(case.assertions for case in file.cases)


def _numbered(name: str, number: int) -> str:
    return f"{name}-{number + 1}" if number else name


def _profile(name: str, cases: str, paths: list[str], otherwise: str) -> str:
    if not paths:
        return otherwise.format(name=name, cases=json.dumps(cases))
    patterns = json.dumps(list(map(pattern_for, paths)))
    return f"  {name}:\n    paths: {patterns}\n    cases: {json.dumps(cases)}\n"
