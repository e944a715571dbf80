"""`make bench`: speed, cost and the error rates of confirmation, beside their targets."""
