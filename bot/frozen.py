"""The base of every pydantic model: input that is checked once and never changed."""

from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Frozen(BaseModel):
    """Immutable, so that a snapshot can be handed to another thread."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)


class Section(Frozen):
    """What a person writes, in a config or a setting. An unknown key there is a mistake."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def as_word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Word = BeforeValidator(as_word)
