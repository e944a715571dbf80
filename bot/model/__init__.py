"""Calls to a language model: messages, tools, providers, retries, caching and cost."""
