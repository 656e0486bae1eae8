"""From answers to verdicts, discrepancies and published tables."""
