"""The files of an archive that are for people: its README, its citation, and the documents of its sets."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2
import yaml

from qbf_gallery.edition.model import Edition
from qbf_gallery.errors import InputError
from qbf_gallery.files import file_hash, write_bytes
from qbf_gallery.locations import RESOURCES
from qbf_gallery.sets.layout import documents
from qbf_gallery.verdicts.case import Case

_DOI_PREFIX = re.compile(r"((https?://)?(dx\.|www\.)?doi\.org/|doi:\s*)", re.IGNORECASE)
_DOI = re.compile(r"10\.\d{4,9}(\.\d+)?/[A-Za-z0-9:/_;\-.()\[\]\\]+")
"""As the Citation File Format 1.2.0 defines it."""


def write_description(case: Case, bag: Path, index: dict[str, Any], withheld: int) -> None:
    """`index` is the start of archive.json."""
    edition, objects = case.replay.edition, case.replay.store.objects
    metadata = citation(edition, index["date"])
    write_bytes(bag / "CITATION.cff", yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True).encode())
    readme = jinja2.Template((RESOURCES / "archive-readme.md").read_text(), keep_trailing_newline=True)
    intros = {name: track.intro for name, track in edition.tracks.items() if track.intro}
    words = {"title": edition.report.title or metadata["title"], "intro": edition.report.intro, "intros": intros}
    write_bytes(bag / "README.md", readme.render(index, withheld=withheld, **words).encode())
    for name, table in case.sets.items():
        for row in documents(table) if edition.sets[name].redistributable else ():
            if row.sha256 in objects:
                # A manifest has a line for each file, and its readers disagree on how these signs are escaped.
                place = re.sub(r"[%\x00-\x1f]", "_", row.name)
                write_bytes(bag / "documents" / name / place, objects.get(row.sha256))


def citation(edition: Edition, date: str) -> dict[str, Any]:
    given = edition.citation
    authors = dict.fromkeys(given.authors or [f"The organisers of {edition.name}"])
    metadata = {
        "cff-version": "1.2.0",
        "message": "Please cite these results as below.",
        "type": "dataset",
        "title": given.title or edition.report.title or f"QBF solver evaluation {edition.name}",
        "authors": [{"name": name} for name in authors],
        "date-released": date,
    }
    if given.doi:
        metadata["doi"] = _bare_doi(given.doi.strip())
    if given.url:
        metadata["url"] = given.url if "://" in given.url else f"https://{given.url}"
    return metadata


def _bare_doi(written: str) -> str:
    prefix = _DOI_PREFIX.match(written)
    doi = unquote(written[prefix.end() :]) if prefix else written
    if not _DOI.fullmatch(doi):
        raise InputError(f"citation.doi: '{written}' is not a DOI such as 10.5281/zenodo.1234, or its address")
    return doi


def declare_version(bag: Path) -> None:
    """The library declares the draft 0.97. A bag of plain files with one SHA-256 manifest meets RFC 8493 as well."""
    declaration = b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"
    write_bytes(bag / "bagit.txt", declaration)
    tags = ("bag-info.txt", "bagit.txt", "manifest-sha256.txt")
    lines = sorted(f"{file_hash(bag / name)} {name}\n" for name in tags)
    write_bytes(bag / "tagmanifest-sha256.txt", "".join(lines).encode())
