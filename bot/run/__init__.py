"""A run's state: its candidates, and what was found about them."""
