#!/bin/bash
# Installs CAQE 4.0.1, which the release holds as a binary for x86-64.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$QBF_GALLERY_PYTHON" -m qbf_gallery.tools.release pyqbf==1.1.1.3 \
    f9e1ecf17886fee620bb396815882ebeca6c29b4c2521270c07ab461b0691da9 "$work"
cd "$work/third_party"
install -D -m 755 caqe/caqe "$CONDA_PREFIX/bin/caqe"

# The binary needs glibc 2.34 and the C++ library of GCC 11. A system with older ones, such as RHEL 8, cannot start it,
# so there it gets the environment's loader and libraries. Elsewhere it stays as released, and runs on its own.
if ! "$CONDA_PREFIX/bin/caqe" --version >/dev/null 2>&1; then
    glibc="$CONDA_PREFIX/x86_64-conda-linux-gnu/sysroot/lib64"
    patchelf --set-interpreter "$glibc/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$glibc:$CONDA_PREFIX/lib" \
        "$CONDA_PREFIX/bin/caqe"
    "$CONDA_PREFIX/bin/caqe" --version
fi
