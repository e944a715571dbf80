"""Runs a repository's scripts on a copy of it, away from secrets and the network."""
