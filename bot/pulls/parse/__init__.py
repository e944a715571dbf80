"""From the text of a comment to what it asks for. Nothing here does any I/O."""
