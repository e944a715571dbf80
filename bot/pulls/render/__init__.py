"""The Markdown of every comment. Nothing here does any I/O."""
