paths: [paging.py]
criteria:
  correctness: Every test passes, and not by special-casing its input.
judge: single
evaluator: python3 -m unittest -q
until: pass
iterations: 5
challenge: false # the stand-in cannot write tests
