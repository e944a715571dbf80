"""Simmer. No Python name in this package is public: docs/compatibility.md says what is."""

__version__ = "0.2.0"
