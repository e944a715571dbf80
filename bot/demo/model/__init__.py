"""A stand-in for the Messages API. It follows a few fixed rules and is not a language model."""
