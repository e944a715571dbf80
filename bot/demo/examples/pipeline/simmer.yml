paths: [pipeline/]
cases: tickets.csv
function: pipeline/triage.py:route
iterations: 1
profiles:
  accuracy: {}
  savings:
    goal: cost
    search_space:
      model: [claude-sonnet-5-6, claude-haiku-5-5]
