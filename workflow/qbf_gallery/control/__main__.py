"""A job of the workflow: STEP SESSION [ARGUMENT]. A failure is left in the session, for the controller to tell."""

import contextlib
import sys
from pathlib import Path

from qbf_gallery import process
from qbf_gallery.control import steps
from qbf_gallery.errors import GalleryError, explained
from qbf_gallery.files import fingerprint, write_json
from qbf_gallery.plan.session import Session


def main(step: str, folder: str, argument: str = "") -> int:
    process.tune()
    session = Session(Path(folder))
    failure = session.folder / "failures" / f"{fingerprint(step, argument)}.json"
    failure.unlink(missing_ok=True)
    try:
        getattr(steps, step)(session, argument)
    except (GalleryError, OSError) as error:
        status, message = explained(error)
        with contextlib.suppress(OSError):  # the disk may be full
            write_json(failure, [status, message])
        print(f"error: {message}", file=sys.stderr)
        return status
    except KeyboardInterrupt:
        return 130
    return 0


sys.exit(main(*sys.argv[1:]))
