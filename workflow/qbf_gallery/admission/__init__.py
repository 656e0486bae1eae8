"""Trying a tool before it is entered."""
