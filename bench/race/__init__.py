"""Races Simmer against one "improve this" call and GEPA, on tasks that the user supplies."""
