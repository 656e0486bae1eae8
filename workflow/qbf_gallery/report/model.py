"""What a report is made of, before anything is written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import pandas as pd

from qbf_gallery import files


def slug(name: str) -> str:
    """A file name for any name. Different names stay different, also where letter case does not count."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name):
        return name
    return f"{re.sub(r'[^a-z0-9_]+', '-', name.lower())[:40].strip('-') or 'x'}-{files.fingerprint(name)[:6]}"


def plural(count: float, noun: str, nouns: str = "") -> str:
    return f"{count:,.10g} {noun if count == 1 else nouns or noun + 's'}"


def listing(names: Any, most: int = 6) -> str:
    """Names as words in a sentence."""
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


@dataclass
class Table:
    name: str  # of its files
    title: str
    frame: pd.DataFrame  # what the CSV holds
    note: str = ""
    shown: pd.DataFrame | None = None  # what the page and LaTeX hold, if that is laid out differently
    labels: int | None = None  # how many columns have our headings; the later ones are headed by users' names
    total: bool = False  # the last row sums up the others
    marked: pd.DataFrame | None = None  # cells to set in bold, shaped like the last columns
    links: dict[str, list[str]] = field(default_factory=dict)  # column -> one address per row
    remarks: list[str] = field(default_factory=list)  # one per row, shown with its first cell
    folded: bool = False
    headline: bool = False  # also on the front page
    headings: dict[str, str] = field(default_factory=dict)  # column -> its heading, in place of ours
    verbatim: frozenset[str] = frozenset()  # labels that the user has written in LaTeX


@dataclass
class Figure:
    name: str
    title: str
    draw: partial[None]  # takes a matplotlib figure; every other input is a keyword, so that it can be hashed
    note: str = ""
    headline: bool = False
    narrow: bool = False  # whether `draw` takes a `layout`, so that it can draw a version for phones

    def data(self) -> dict[str, pd.DataFrame]:
        """The tables that the figure is drawn from, by their keywords."""
        found = {}
        for key, frame in self.draw.keywords.items():
            if isinstance(frame, pd.DataFrame):
                labelled = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
                found[key] = frame.reset_index(allow_duplicates=True) if labelled else frame
        return found


@dataclass
class Section:
    name: str
    title: str
    blocks: list[Table | Figure]
    intro: str = ""
    folder: str = ""  # of its files, if not that of its track or of the edition


@dataclass
class Explorer:
    """A page on which rows can be filtered and sorted, each leading to its log."""

    name: str
    title: str
    rows: pd.DataFrame
    compare: bool = False
    disqualified: list[str] = field(default_factory=list)

    def link(self, **filters: str) -> str:
        query = urlencode({key: value for key, value in filters.items() if value}, errors="replace", quote_via=quote)
        return f"{self.name}.html#{query}".removesuffix("#")


@dataclass
class Track:
    name: str
    description: str
    runs: pd.DataFrame
    ranking: pd.DataFrame
    sections: list[Section] = field(default_factory=list)
    explorers: list[Explorer] = field(default_factory=list)
    remark: str = ""  # under the podium: above all, how sure first place is
    key: str = ""  # what the entries' names stand for, if they are not those of solvers
    glosses: dict[str, str] = field(default_factory=dict)  # an entry's name in words, for the podium
    intro: str = ""  # the organisers' own words, as HTML

    @property
    def slug(self) -> str:
        return slug(self.name)


@dataclass
class Notice:
    """Something that casts doubt on the winners or, if not `grave`, that a careful reader should know."""

    text: str
    link: str = ""
    grave: bool = True
    tracks: list[str] | None = None  # those that it concerns, if not all


@dataclass
class Evidence:
    """The page on one wrong or disputed answer."""

    page: str
    record: Mapping[str, Any]  # as in the edition's summary
    account: str = ""  # each run's command and output
    files: list[Path] = field(default_factory=list)  # those that may be published
    remark: str = ""  # why others are not

    def place(self, file: Path) -> str:
        """Where the report keeps its copy of a file."""
        return f"evidence/{slug(file.parent.name)}/{file.name}"


@dataclass
class Report:
    name: str
    tracks: list[Track]
    notices: list[Notice]
    doubts: list[Section]  # before the tracks
    appendix: list[Section]  # after them
    explorers: list[Explorer] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    intro: str = ""  # the organisers' own words, as HTML

    def doubts_about(self, track: Track) -> list[Notice]:
        return [note for note in self.notices if note.grave and (note.tracks is None or track.name in note.tracks)]
