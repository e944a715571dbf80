"""A command on a pull request: parse it, authorise it, carry it out and report."""
