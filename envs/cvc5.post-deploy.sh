#!/bin/bash
# The cvc5 package is a library; this gives it a command that takes `--option`s and an SMT-LIB file.
set -euo pipefail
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
