"""Turning the missing runs into batches."""
