"""Sets of formulas: read, generated or derived."""
