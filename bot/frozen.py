"""The base of every model that is read from or written to JSON."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Immutable, so that a snapshot can be handed to another thread."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
