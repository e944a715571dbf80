"""A repository's `.github/simmer.yml`."""
