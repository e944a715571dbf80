"""Starts, reopens and continues a run, in one way for a pull request and for a terminal."""
