"""Take withdrawn entries out of their tracks, so that nothing else has to know of them."""

from qbf_gallery.edition.model import Edition
from qbf_gallery.tracks.track import Track
from qbf_gallery.values import Mistake

_KEYS_OF_ENTRIES = ("solvers", "preprocessors", "certifiers")


def without_withdrawn(edition: Edition) -> Edition:
    """Each track keeps the names and reasons in its own `withdrawn`, for the roster."""

    def by_entry(reasons: dict[str, str]) -> dict[str, str]:
        return {entry: reason for name, reason in reasons.items() for entry in edition.entries_of(name)}

    everywhere = by_entry({name: tool.withdrawn for name, tool in edition.tools.items() if tool.withdrawn})
    if not everywhere and not any(track.withdrawn for track in edition.tracks.values()):
        return edition
    tracks = {
        name: _without(name, track, everywhere, by_entry(track.withdrawn)) for name, track in edition.tracks.items()
    }
    return edition.model_copy(update={"tracks": tracks})


def _without(name: str, track: Track, everywhere: dict[str, str], here: dict[str, str]) -> Track:
    update: dict[str, object] = {}
    reasons, withdrawn = everywhere | here, dict(here)
    for key, tools, _ in track.tool_lists():
        gone = [tool for tool in tools if tool in reasons]
        if not gone:
            continue
        if key not in _KEYS_OF_ENTRIES:
            raise Mistake(("tracks", name, key), f"'{gone[0]}' is withdrawn, and the track cannot run without it")
        if len(gone) == len(tools) and key != "certifiers":
            raise Mistake(("tracks", name, key), "all of these are withdrawn; enter another, or take the track out")
        update[key] = [tool for tool in tools if tool not in gone]
        withdrawn |= {tool: reasons[tool] for tool in gone}
    return track.model_copy(update={**update, "withdrawn": withdrawn}) if update else track
