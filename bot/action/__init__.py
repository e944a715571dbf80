"""The GitHub Action: one event, no server and no database."""
