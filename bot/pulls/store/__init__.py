"""What Simmer keeps on GitHub: run branches, commit trailers and its own comments."""
