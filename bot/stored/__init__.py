"""The formats in which a run is stored, today's and those of earlier releases."""
