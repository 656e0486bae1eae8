"""A job of the workflow: STEP EDITION [ARGUMENT]."""

import sys

from qbf_gallery import process
from qbf_gallery.control import steps

process.tune()
sys.exit(steps.main(*sys.argv[1:]))
