"""What Simmer knows of each language is in that language's file. `catalog.py` lists them."""
