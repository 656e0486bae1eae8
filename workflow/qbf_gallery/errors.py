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
