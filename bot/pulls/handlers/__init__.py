"""One file for each command. A `Command` that is defined here is found without further ado."""
