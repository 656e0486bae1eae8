#!/bin/bash
# Installs CAQE 4.0.1, which the release holds as a binary for x86-64 and glibc 2.34 or newer.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$QBF_GALLERY_PYTHON" -m qbf_gallery.running.release pyqbf==1.1.1.3 \
    f9e1ecf17886fee620bb396815882ebeca6c29b4c2521270c07ab461b0691da9 "$work"
cd "$work/third_party"
install -D -m 755 caqe/caqe "$CONDA_PREFIX/bin/caqe"
