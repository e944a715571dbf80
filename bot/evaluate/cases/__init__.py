"""Running a prompt on cases: reading them, checking replies, and comparing prompts."""
