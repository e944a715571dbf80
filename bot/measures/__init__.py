"""Each kind of evidence, behind one protocol; and the ranking and the verdict that rest on them."""
