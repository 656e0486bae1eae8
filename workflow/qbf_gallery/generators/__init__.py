"""Generators of crafted, random and application formulas."""
