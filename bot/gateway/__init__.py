"""Passes an application's own model calls on from the sandbox, within the budget."""
