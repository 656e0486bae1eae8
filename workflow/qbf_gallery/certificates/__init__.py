"""Proof traces, the certificates that are extracted from them, and the checker that validates these."""
