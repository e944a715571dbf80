"""What is asked of a model: set-up, the generator, judges, the board and blind readers."""
