#!/bin/bash
# Builds QFUN 1.0, with the QCIR reader that the release comments out.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$QBF_GALLERY_PYTHON" -m qbf_gallery.tools.release pyqbf==1.1.1.3 \
    f9e1ecf17886fee620bb396815882ebeca6c29b4c2521270c07ab461b0691da9 "$work"
cd "$work/third_party"
sed -i '/PATCH Mark Peyrer/{n;N;N;N;N;s|// ||g}' qfun/main.cc
"$CXX" -std=c++17 -O3 -DNDEBUG -w -o "$CONDA_PREFIX/bin/qfun" \
    -Iqfun/include -Iqfun/contrib/include qfun/*.cpp qfun/main.cc \
    -Iminisat/include minisat/core/Solver.cc minisat/simp/SimpSolver.cc minisat/utils/{Options,System}.cc \
    -I"$CONDA_PREFIX/include" "$CONDA_PREFIX/lib/libz.a" -static-libstdc++ -static-libgcc
