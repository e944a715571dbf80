"""The GitHub App: webhook intake, the durable queue and its workers."""
