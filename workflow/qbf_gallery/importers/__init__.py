"""Results of other evaluations in, and ours out."""
