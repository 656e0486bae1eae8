"""The kinds of track. A new kind is a module with a subclass of `Track`, and a line of `KINDS`."""

from typing import Annotated, Any, Literal

import pydantic

from qbf_gallery.models import Model, lower
from qbf_gallery.tracks import certification, crafted, preprocessing, preprocessor, solving
from qbf_gallery.tracks.track import Track

KINDS: dict[str, type[Track]] = {
    "solving": solving.SolvingTrack,
    "crafted": crafted.CraftedTrack,
    "preprocessing": preprocessing.PreprocessingTrack,
    "preprocessor": preprocessor.PreprocessorTrack,
    "certification": certification.CertificationTrack,
}

_fields: dict[str, Any] = {
    key: (field.annotation, field) for kind in KINDS.values() for key, field in kind.model_fields.items()
}
_fields["kind"] = (Annotated[Literal[*KINDS], pydantic.BeforeValidator(lower)], "solving")
TrackKeys = pydantic.create_model("TrackKeys", __base__=Model, **_fields)
"""The keys of all kinds together. A track is read as this first, so that a misspelt key gets a suggestion."""


def _track_of_its_kind(value: Any) -> Track:
    if isinstance(value, Track):
        return value
    given: Any = TrackKeys.model_validate(value)
    keys = {key: getattr(given, key) for key in sorted(given.model_fields_set)}
    for key in keys:
        if key not in KINDS[given.kind].model_fields:
            kinds = " or ".join(name for name, kind in KINDS.items() if key in kind.model_fields)
            raise ValueError(f"`{key}` needs `kind: {kinds}`, and this track's kind is {given.kind}")
    if "kind" in keys:
        value = {**value, "kind": given.kind}
    return KINDS[given.kind].model_validate(value)


AnyTrack = Annotated[
    Track, pydantic.PlainValidator(_track_of_its_kind, json_schema_input_type=TrackKeys), pydantic.SerializeAsAny()
]
