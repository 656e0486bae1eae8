"""A catalogue solver as the official client expects one."""

import signal
from pathlib import Path

from qbf_gallery.execute.single import solve_file

_LINES = {"sat": "s SATISFIABLE", "unsat": "s UNSATISFIABLE", "": "s UNKNOWN"}


def print_answer(solver: str, formula: Path, seconds: float) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that the solver is stopped too
    answer = ""
    try:
        found = solve_file(solver, formula, seconds)
        # On a SAT formula, "sat" without a model would be judged wrong.
        answer = "" if found == "sat" and _is_plain_dimacs(formula) else found
    finally:
        print(_LINES[answer])  # without this line the client exits, and takes its other solvers with it


def _is_plain_dimacs(formula: Path) -> bool:
    """The server writes no comments, so a prefix would start on the second line."""
    with formula.open("rb") as file:
        return file.readline().startswith(b"p cnf") and not file.read(1).isalpha()
