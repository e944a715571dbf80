"""The files under refinement: git, edits, look-up tools and the sandbox."""
