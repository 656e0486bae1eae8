#!/bin/bash
# Installs cvc5 1.5.0.
set -euo pipefail
wheel="cvc5==1.5.0 --hash=sha256:ee2f549c6f4e577045a7e5fbec6a1ce6a4f4494c973bbfdcb4d89d869e7eb089"
PIP_USER=false PIP_REQUIRE_VIRTUALENV=false "$CONDA_PREFIX/bin/python" -I -m pip install \
    --ignore-installed --no-deps --only-binary :all: --require-hashes --requirement <(echo "$wheel")

# The package is a library; this gives it a command that takes `--option`s and an SMT-LIB file.
echo "#!$CONDA_PREFIX/bin/python -I" >"$CONDA_PREFIX/bin/cvc5"
cat >>"$CONDA_PREFIX/bin/cvc5" <<'DRIVER'
import sys

import cvc5

solver = cvc5.Solver(cvc5.TermManager())
for option in sys.argv[1:-1]:
    name, _, value = option.removeprefix("--").partition("=")
    solver.setOption(name, value or "true")
parser = cvc5.InputParser(solver)
parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, sys.argv[-1])
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()), end="")
DRIVER
chmod +x "$CONDA_PREFIX/bin/cvc5"
