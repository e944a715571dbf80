"""One conversation with Claude: tools, retries, caching and cost."""
