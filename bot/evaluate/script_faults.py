"""The likely cause, and the fix, when a script does not start or does not see the target."""

import re

from bot.config.schema import Options
from bot.evaluate.suite import read_suite
from bot.languages.advice import INSTALL
from bot.languages.catalog import START_FAULTS
from bot.markup import code, head_and_tail, with_lf
from bot.sandbox.finished import obstacle_in

_EXAMINED_CHARACTERS = 40_000
_NOT_FOUND = re.compile(
    r"(?m)^(?:(?:\S*/)?(?:ba|da|z)?sh: (?:line )?(?:\d+: )?"
    r"|\S*make(?:\[\d+\])?: |\S*env: )['\u2018]?"
    r"([^\s:'\u2019]+)['\u2019]?: (?:(?:command )?not found|No such file or directory)$"
)
_DOWNLOADER = re.compile(
    r"(?m)^npm (?:error|ERR!)|^go: |: Get \"https|No matching distribution|[Ff]ailed to "
    r"(?:download|fetch|get `)|Could not (?:transfer|resolve)|^curl: "
)
_NO_NETWORK = re.compile(
    r"EAI_AGAIN|ENOTFOUND|ENETUNREACH|[Nn]etwork is unreachable|failure in name resolution"
    r"|(?:Could not|Couldn't) resolve host|dial (?:tcp|udp)|dns error|connect E(?:PERM|ACCES)"
    r"|Failed to establish a new connection"
)


def why_not_started(command: str, status: int, output: str) -> str:
    """Nothing if the script started, even if the code that it checks does not build or load."""
    if status == 0:
        return ""
    if obstacle := obstacle_in(output):
        return obstacle
    text = with_lf(head_and_tail(output, _EXAMINED_CHARACTERS))
    suite = read_suite(text)
    if suite and suite.total:
        return ""  # any complaint is then a test's own
    for pattern, cause in START_FAULTS.items():
        if found := re.search(pattern, text, re.MULTILINE):
            return cause.format(*map(code, found.groups()))
    if _DOWNLOADER.search(text) and _NO_NETWORK.search(text):
        return "It tried to download something. Download it in `setup`, with `network: setup`."
    return _missing_program(command, status, text)


def _missing_program(command: str, status: int, text: str) -> str:
    found = _NOT_FOUND.search(text) if status == 127 or "] Error 127" in text else None
    if found and "/" not in found[1]:
        return f"{code(found[1])} is not installed, or is not on `PATH`. {INSTALL}"
    if found and re.search(r"\berror\b", text[: found.start()]):
        return ""  # the build failed, and so did not make the program
    if status == 127:
        missing = code(found[1]) if found else f"A program in {code(command)}"
        return (
            f"{missing} was not found. Commit it, build it in `validate` or install it in `setup`."
        )
    if status == 126:
        return f"A program in {code(command)} may not be run. Make it executable with `chmod +x`."
    return ""


def why_unseen(options: Options) -> str:
    """For scripts that gave the same result with the target damaged."""
    setup = options.setup or ""
    steps = re.split(r"&&|[;\n]", setup)
    if any(map(_installs_a_copy, steps)):
        return (
            "`setup` installs a copy of the project, and the scripts probably test that copy. "
            "Install it with `pip install -e`, or put its source on `PYTHONPATH` in the script."
        )
    if re.search(r"\b(?:c?make|ninja|gcc|g\+\+|cc|clang|tsc|build|compile|mvn)(?![\w-])", setup):
        return (
            "`setup` builds the project once, and the scripts probably run that stale build. "
            "Move the build to `validate`, which runs for every candidate."
        )
    return (
        "The scripts probably use an installed copy or an earlier build, or never load these "
        "files. Build in `validate`, and check that `paths` and `workspace` name what they test."
    )


def _installs_a_copy(step: str) -> bool:
    if re.search(r"--no-editable|setup\.py install", step):
        return True
    is_local = re.search(r"\bpip3? install\b.* [\"']?\.(?:/\S*)?(?:[\[\"' ]|$)", step)
    return bool(is_local) and not re.search(r" (?:-e|--editable|-r)\b", step)
