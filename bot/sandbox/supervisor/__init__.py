"""Runs in a process of its own for each script, which it confines, watches and ends.

Every script waits for these modules to load, so they import little, and nothing else of Simmer's.
"""
