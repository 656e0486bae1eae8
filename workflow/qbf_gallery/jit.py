"""numba, with its compiled code kept in the user's cache and never in the installed package."""

import os

from qbf_gallery.locations import cache_folder

os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))

import numba

njit = numba.njit(cache=True, nogil=True)
