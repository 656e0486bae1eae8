"""The edition file: its model, and its validation."""
