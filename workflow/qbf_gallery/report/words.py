"""The organisers' own words and decisions in the report."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt
from markupsafe import Markup

from qbf_gallery.report.model import Report, Section, Table
from qbf_gallery.report.sections.methods import without_empty


def add_words(report: Report, summary: Mapping[str, Any]) -> None:
    words = summary.get("report", {})
    report.name = words.get("title") or report.name
    report.intro = _html(words.get("intro", ""))
    for track in report.tracks:
        track.intro = _html(summary["tracks"][track.name].get("intro", ""))
    if decisions := summary.get("decisions"):
        table = Table("decisions", "What the organisers decided", without_empty(pd.DataFrame(decisions)))
        report.doubts.append(Section("decisions", "Decisions", [table]))


def _html(markdown: str) -> Markup:
    """HTML in the text stays text, and an image becomes a link, since a report loads nothing from elsewhere."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = parser.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # The page has its own headings of the first two levels.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    return Markup(parser.renderer.render(tokens, parser.options, {}))
