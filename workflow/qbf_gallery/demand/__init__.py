"""How sets and tracks ask for runs: they get what the store has, and the rest is noted as missing."""
