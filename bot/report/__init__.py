"""Pure functions from a run to text and record files."""
