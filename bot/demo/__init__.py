"""`simmer demo`, and its loopback stand-ins for GitHub and the model."""
