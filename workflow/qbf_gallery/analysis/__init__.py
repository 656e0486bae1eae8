"""Analyses of runs: data frames in, data frames out, no I/O."""
