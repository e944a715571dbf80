"""Runs cases through the user's own application, which `program` or `function` names."""
