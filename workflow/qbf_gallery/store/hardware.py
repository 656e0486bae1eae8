"""Times from different CPU models are not comparable, so an edition keeps to one."""

import shlex

from qbf_gallery.errors import GalleryError


class OtherHardware(GalleryError):
    def __init__(self, measured_on: str, model: str) -> None:
        super().__init__(choices(measured_on, model))
        self.model = model


def choices(measured_on: str, model: str) -> str:
    return (
        f"this edition is measured on '{measured_on}', where its first batch ran, and times from '{model}' are not "
        "comparable. To keep the first, name it as the profile's `constraint`. To start over on the second, use "
        f"`qbf-gallery rerun --cpu-model {shlex.quote(model)}`. To allow both, write `mixed_hardware: true`."
    )
