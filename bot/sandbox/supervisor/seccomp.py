"""Turns a list of rules about system calls into a filter for the kernel."""

import ctypes
import errno
import os
import struct

from bot.sandbox.supervisor import kernel
from bot.sandbox.supervisor.quick_typing import NamedTuple

ALLOW, ASK_SUPERVISOR = 0x7FFF0000, 0x7FC00000
_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _ANSWER = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_SET_FILTER, _WITH_LISTENER = 1, 8

# An operation, the steps to skip if it is true, those to skip if it is false, and a value.
_Step = tuple[int, int, int, int]


class Argument(NamedTuple):
    """Holds if the bits in `mask` of the argument at `position` are `value`."""

    position: int
    value: int
    mask: int = 0xFFFFFFFF


class Rule(NamedTuple):
    call: str
    answer: int
    only_if: Argument | None = None


def fail(number: int) -> int:
    return 0x50000 | number


def install(rules: list[Rule]) -> int | None:
    """The first rule that fits decides. Returns where the supervisor is asked, if it ever is.

    Calls from `fchmodat2` on are answered as an older kernel would, so that programs fall back on
    those that the rules know. So are those of another architecture.
    """
    unknown = (_ANSWER, 0, 0, fail(errno.ENOSYS))
    steps = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_IF_EQUAL, 1, 0, _ARCHITECTURES[os.uname().machine]),
        unknown,
        (_LOAD, 0, 0, _NUMBER_AT),
        (_IF_AT_LEAST, 0, 1, kernel.NUMBERS["fchmodat2"]),
        unknown,
        *(step for rule in rules if rule.call in kernel.NUMBERS for step in _steps(rule)),
        (_ANSWER, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    asks = any(rule.answer == ASK_SUPERVISOR for rule in rules)
    listener = kernel.call("seccomp", _SET_FILTER, _WITH_LISTENER if asks else 0, program)
    return listener if asks else None


def _steps(rule: Rule) -> list[_Step]:
    body = [(_ANSWER, 0, 0, rule.answer)]
    if argument := rule.only_if:
        body[:0] = [
            (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * argument.position),
            (_AND, 0, 0, argument.mask),
            (_IF_EQUAL, 0, 1, argument.value),
        ]
    return [(_LOAD, 0, 0, _NUMBER_AT), (_IF_EQUAL, 0, len(body), kernel.NUMBERS[rule.call]), *body]
