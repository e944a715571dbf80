"""The repository and the pull request that a demo plays in."""

from dataclasses import dataclass
from pathlib import Path

from bot import limits
from bot.errors import Refusal, did_you_mean
from bot.git.files import as_text

EXAMPLES = Path(__file__).with_name("examples")
CONFIG = ".github/simmer.yml"

# What each example's pull request adds. The rest is on its default branch.
_PROPOSED = {
    "email": "outreach.md",
    "prompt": "triage.md",
    "pipeline": "pipeline/",
    "function": "paging.py",
}
_COMMANDS = {"pipeline": ("/simmer accuracy", "/simmer savings")}


@dataclass(frozen=True)
class Scenario:
    main: dict[str, bytes]
    proposed: dict[str, bytes]
    commands: tuple[str, ...]


def example(name: str) -> Scenario:
    name = name.lower()
    if name not in _PROPOSED:
        known = ", ".join(_PROPOSED)
        raise Refusal(f"There is no example `{name}`.{did_you_mean(name, _PROPOSED)} Try: {known}.")
    root = EXAMPLES / name
    paths = (p for p in root.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    files[CONFIG] = files.pop("simmer.yml")
    proposed = {path: files.pop(path) for path in sorted(files) if path.startswith(_PROPOSED[name])}
    return Scenario(files, proposed, _COMMANDS.get(name, ("/simmer",)))


def around(file: Path) -> Scenario:
    try:
        with file.open("rb") as opened:
            content = opened.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise Refusal(f"`{file}` cannot be read: {error.strerror}.") from error
    as_text(str(file), content)
    return Scenario({CONFIG: b"judge: single\n"}, {file.name: content}, (f"/simmer `{file.name}`",))
