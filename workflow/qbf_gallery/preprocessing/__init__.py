"""Chains of preprocessors."""
