"""A run's state: its candidates, their ranking, and the format that stores them."""
