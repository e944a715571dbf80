"""The names that the supervisor needs from `typing`, which would add a sixth to its start.

Type checkers see the real ones.
"""

from collections import namedtuple

__all__ = ["Literal", "NamedTuple", "NoReturn"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NamedTuple, NoReturn
else:

    class _FromAnnotations(type):
        def __new__(cls, name, bases, body):
            plain = super().__new__(cls, name, bases, body)
            if not bases:
                return plain
            fields = plain.__annotations__
            return namedtuple(name, fields, defaults=[body[one] for one in fields if one in body])

    class NamedTuple(metaclass=_FromAnnotations):
        """A subclass has fields and defaults, and no methods."""

    Literal, NoReturn = tuple, None
