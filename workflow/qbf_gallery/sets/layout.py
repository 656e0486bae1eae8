"""Which files of a set are no formulas, and which name and family each formula gets."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from qbf_gallery.sets.members import included
from qbf_gallery.store.formulas import Formula

DOCUMENT = "a README, licence or other document"
"""The reason on the row of such a file. It is stored, and goes into exports and archives."""

_DOCUMENT_NAME = re.compile(
    r"(read[-_ ]?me|licen[sc]es?|copying|copyright|notice|authors|citation|change(s|log))([-_. ].*)?"
    r"|.*[-_. ](readme|licen[sc]e)(\.txt)?|.*\.(md|rst|pdf|bib|tex|html?)",
    re.IGNORECASE,
)
_FORMULA_ENDING = re.compile(r"\.(d?qdimacs|qcir|cnf|dimacs)(\.\w+)?$", re.IGNORECASE)
_ARCHIVE_ENDING = re.compile(r"\.(zip|t(gz|bz2?|xz|zst)|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)
_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".gitignore", ".gitattributes", ".gitkeep"}


def is_litter(name: str) -> bool:
    """Whether a file manager or Git has left this file behind."""
    return any(part in _LITTER or part.startswith("._") for part in name.split("/"))


def is_document(name: str) -> bool:
    """For a file that cannot be read as a formula."""
    return bool(_DOCUMENT_NAME.fullmatch(PurePosixPath(name).name)) and not _FORMULA_ENDING.search(name)


def has_archive_name(name: str) -> bool:
    return bool(_ARCHIVE_ENDING.search(name))


def stem(name: str) -> str:
    return _ARCHIVE_ENDING.sub("", name)


def documents(table: list[Formula]) -> list[Formula]:
    return [row for row in table if row.reason == DOCUMENT and not row.included]


def unwrapped(rows: list[Formula]) -> list[Formula]:
    """A folder that merely wraps an archive's families is no family."""
    names = [row.name.split("/") for row in included(rows)]
    while names and len({name[0] for name in names}) == 1 and max(map(len, names)) > 2:
        rows = [replace(row, name=row.name.removeprefix(f"{names[0][0]}/")) for row in rows]
        names = [name[1:] for name in names]
    return rows


def below(folder: str, rows: list[Formula]) -> list[Formula]:
    return [replace(row, name=f"{folder}/{row.name}") for row in rows]


def _top_folder(row: Formula) -> str:
    return row.name.partition("/")[0] if "/" in row.name else ""


def with_families(rows: list[Formula], default: str) -> list[Formula]:
    """Each top-level folder is a family, and the files beside those folders form the `default` one."""
    return [replace(row, family=row.family or _top_folder(row) or default) for row in rows]


class Source(NamedTuple):
    """One of several folders or archives that make up a set."""

    name: str
    rows: list[Formula]
    is_archive: bool = False


def joined(sources: list[Source]) -> list[Formula]:
    """The rows of several sources. A source without a name is the folder that holds the others.

    The files at the top of a source form a family with the source's name. So do those in an archive's folder whose name
    another source has too, since two authors who both call theirs `benchmarks` have not sent one family.
    """
    folders = Counter(folder for source in sources for folder in set(map(_top_folder, included(source.rows))))
    placed: list[tuple[str, Formula]] = []
    for source in sources:
        for row in source.rows:
            folder = _top_folder(row)
            moves = not folder or (source.is_archive and folders[folder] > 1)
            if source.name and moves and not row.family:
                row = replace(row, name=f"{source.name}/{row.name}")
            placed.append((source.name, row))

    table: dict[str, Formula] = {}
    for source_name, row in placed:
        # A different file of a name that is taken gets its source's name in front, and stays in its family.
        while row.name in table and table[row.name].sha256 != row.sha256:
            row = replace(row, name=f"{source_name or 'other'}/{row.name}", family=row.family or _top_folder(row))
        table.setdefault(row.name, row)
    return list(table.values())
