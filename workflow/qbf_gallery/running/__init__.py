"""Tools, the supervisor that measures them, and the store of runs."""
