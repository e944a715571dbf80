"""Generate, evaluate, judge, reflect, confirm. Knows nothing of GitHub."""
