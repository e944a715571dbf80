"""The base of every pydantic model: input that is checked once and never changed."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Immutable, so that a snapshot can be handed to another thread."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)
