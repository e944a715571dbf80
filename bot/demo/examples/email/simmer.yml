criteria:
  concision: No word could be cut.
  tone: Confident and plain, without hedging.
  readability: It can be skimmed on a phone.
judge: single
