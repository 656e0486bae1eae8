"""Formulas: reading, cleansing, conversion and statistics."""
