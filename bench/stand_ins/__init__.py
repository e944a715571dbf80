"""Strict stand-ins for GitHub and the model, which the tests and the benchmark share."""
