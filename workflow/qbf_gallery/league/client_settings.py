"""The configuration of the official client that the pages show for a solver."""

import json
from collections.abc import Sequence

SOLVER_PATH = "/path/to/solver"

# The client understands only the SAT Competition's output, and exits without it. This shell script prints that for
# a solver's exit status, and passes on the signal with which the client stops the solver.
_ADAPTER = (
    "\"$@\"{output} & trap 'kill $!' TERM; wait $!; "
    "case $? in 10) echo s SATISFIABLE;; 20) echo s UNSATISFIABLE;; *) echo s UNKNOWN;; esac"
)


def as_json(host: str, token: str, formats: Sequence[str]) -> str:
    if list(formats) == ["dimacs"]:
        program, args = SOLVER_PATH, []
    else:
        output = "" if "dimacs" in formats else " >/dev/null"  # in a SAT match, the client needs the model
        program, args = "/bin/sh", ["-c", _ADAPTER.format(output=output), "sh", SOLVER_PATH]
    # Some solvers go by the file's extension.
    extension = formats[0] if len(formats) == 1 and formats[0] != "dimacs" else "cnf"
    settings = {
        "host": host,
        "solvers": [{"solver_path": program, "args": args, "token": token, "output_path": None}],
        "output_folder": ".",
        "problem_path": f"problem.{extension}",
    }
    return json.dumps(settings, indent=2)
