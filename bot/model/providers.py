"""Connects to the model provider that the operator chose."""

from bot.model.transport import Transport
from bot.settings import Settings


def connect(settings: Settings) -> Transport:
    from bot.model import anthropic_transport  # its SDK takes seconds to import

    return anthropic_transport.connect(settings)
