"""Evaluate QBF solvers the way the QBF Gallery does."""

__version__ = "0.1.0"
