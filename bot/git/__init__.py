"""Repositories and their files: a private clone, a local directory, and patches."""
