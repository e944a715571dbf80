"""A stateful stand-in for GitHub: its API, its webhooks and real git, on loopback."""
