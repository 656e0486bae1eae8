"""Failures that reach the user as one message and an exit status, never as a traceback."""


class GalleryError(Exception):
    """A check failed, or the work could not be finished."""

    exit_status = 1


class InputError(GalleryError):
    """Bad input or usage. The message names the file, the place and the cause."""

    exit_status = 2


class UndecidedError(GalleryError):
    """No decision within the limits."""

    exit_status = 3


def explained(error: GalleryError | OSError) -> tuple[int, str]:
    """The exit status and the message."""
    if isinstance(error, GalleryError):
        return error.exit_status, str(error)
    missing = isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError)
    return 2 if missing else 1, (f"{error.filename}: " if error.filename else "") + str(error.strerror or error)
