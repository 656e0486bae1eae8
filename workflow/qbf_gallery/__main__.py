import sys

from qbf_gallery.cli import main

sys.exit(main())
