"""Carrying out calls and batches of calls."""
