"""Making runs: the supervisor, a module for each kind of call, and the worker that goes through a batch."""
