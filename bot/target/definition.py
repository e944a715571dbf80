"""Which files a run refines. It is stored with the run."""

from dataclasses import dataclass, field
from typing import Literal

EditRight = Literal["edit", "add"]  # with "add", every line but an import stays


@dataclass(frozen=True, kw_only=True)
class Target:
    kind: Literal["file", "workspace", "pasted", "seedless"]
    paths: tuple[str, ...]
    named: tuple[str, ...] = ()  # as the user or the config spelled them out
    directories: tuple[str, ...] = ()  # where the generator may add files
    may_nest: bool = True  # in their subdirectories too
    sections: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # path to reason
    opened: dict[str, EditRight] = field(default_factory=dict)  # by the request, which names none
    wants_tests: bool = False  # the request is to add some

    @property
    def unprotected(self) -> tuple[str, ...]:
        return (*self.named, *self.opened)
