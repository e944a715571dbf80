paths: [triage.md]
cases: cases.csv
