"""What was asked of `simmer run`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class LocalOrder:
    paths: Sequence[str]
    config: Path | None
    keys: Mapping[str, object]  # config keys, given as flags
    base: str | None  # for the gate
    guidance: str
    continues: bool
    only_plans: bool
    is_interactive: bool
    apply: bool
    as_json: bool


def read_criteria(items: Iterable[str]) -> list[dict[str, str]]:
    """Each item is `name: what 10/10 looks like`, or names with commas between them."""
    criteria = []
    for item in items:
        names, colon, ideal = item.partition(":")
        listed = [names] if colon else names.split(",")
        criteria += [{name.strip(): ideal.strip()} for name in listed if colon or name.strip()]
    return criteria
