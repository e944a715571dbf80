"""What is measured and not judged: checks, test results, metrics, cases and contracts."""
