"""The few GitHub API calls and payloads that Simmer uses."""
