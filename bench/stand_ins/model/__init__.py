"""The demo's stand-in for the model, with what real APIs refuse, cache and bill."""
