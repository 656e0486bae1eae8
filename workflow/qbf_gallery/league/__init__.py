"""A live league that speaks the protocol of the League of SAT Solvers."""
