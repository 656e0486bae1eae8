"""The edition's own words: its introduction, and a text for each track."""

from pathlib import Path

from qbf_gallery import tables
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.sources import located
from qbf_gallery.errors import InputError

MOST_BYTES = 1 << 20


def with_texts(edition: Edition, folder: Path) -> Edition:
    """With each `intro` that names a file replaced by the file's text, so that jobs and archives need no file."""
    update: dict[str, object] = {}
    if edition.report.intro:
        update["report"] = edition.report.model_copy(update={"intro": _text(edition.report.intro, folder, "report")})
    introduced = {
        name: track.model_copy(update={"intro": _text(track.intro, folder, f"tracks.{name}")})
        for name, track in edition.tracks.items()
        if track.intro
    }
    if introduced:
        update["tracks"] = edition.tracks | introduced
    return edition.model_copy(update=update)


def _text(written: str, folder: Path, place: str) -> str:
    """One word, or a line that ends like a file's name, names a file. Anything else is the text itself."""
    if "\n" in written or (" " in written and not written.lower().endswith((".md", ".markdown", ".txt"))):
        return written
    path = located(folder, written)
    if not path.is_file():
        raise InputError(f"{place}.intro: there is no file {path}")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{place}.intro: {path} has more than {MOST_BYTES >> 20} MiB")
    return "\n".join(tables.read_text(path).splitlines()) + "\n"
