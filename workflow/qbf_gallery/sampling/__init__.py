"""Races and budgets: which runs to make next, and what the runs so far say about those that were not made."""
