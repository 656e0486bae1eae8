"""Packing an edition, and verifying, reproducing and extending what was packed."""
