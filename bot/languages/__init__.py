"""What Simmer knows of each language is in that language's file. `catalog.py` lists them."""

from bot.languages.catalog import is_code_that_runs, only_comments_differ

__all__ = ["is_code_that_runs", "only_comments_differ"]
