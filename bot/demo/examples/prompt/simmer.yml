paths: [triage.md]
criteria:
  accuracy: Each ticket goes to the team that can solve it.
judge: single
evaluator: python3 score.py cases.tsv
metric: {pattern: 'accuracy: ([\d.]+)', goal: max}
holdout: python3 score.py holdout.tsv
holdout_paths: [holdout.tsv]
