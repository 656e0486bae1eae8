#!/bin/bash
# Builds DepQBF 6.03.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$QBF_GALLERY_PYTHON" -m qbf_gallery.tools.release pyqbf==1.1.1.3 \
    f9e1ecf17886fee620bb396815882ebeca6c29b4c2521270c07ab461b0691da9 "$work"
cd "$work/third_party"
sed 's/@PICOSAT_VERSION_VAR@/960/' picosat-960/version.c.in >version.c
"$CC" -std=gnu11 -O3 -DNDEBUG -w -o "$CONDA_PREFIX/bin/depqbf" \
    -Idepqbf-version-6.03/include depqbf-version-6.03/qdpll*.c \
    -Inenofex-version-1.1 nenofex-version-1.1/{nenofex,mem,stack,queue,atpg}.c \
    -Ipicosat-960 picosat-960/picosat.c version.c -lm
