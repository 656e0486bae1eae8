#!/bin/bash
# Builds Qute 1.1.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$QBF_GALLERY_PYTHON" -m qbf_gallery.tools.release pyqbf==1.1.1.3 \
    f9e1ecf17886fee620bb396815882ebeca6c29b4c2521270c07ab461b0691da9 "$work"
cd "$work/third_party"
"$CXX" -std=c++17 -O3 -DNDEBUG -w -o "$CONDA_PREFIX/bin/qute" \
    -Iqute/include -Iqute/docopt.cpp qute/src/*.cc qute/docopt.cpp/docopt.cpp \
    -Iminisat/include minisat/core/Solver.cc minisat/simp/SimpSolver.cc minisat/utils/{Options,System}.cc \
    -I"$CONDA_PREFIX/include" "$CONDA_PREFIX/lib/libz.a" -static-libstdc++ -static-libgcc
