"""A report's main findings as plain text."""

import math
from collections.abc import Iterator, Sequence

from qbf_gallery.analysis import comparison
from qbf_gallery.report.findings import findings
from qbf_gallery.report.model import Report, Track
from qbf_gallery.terminal import printable, ranking_text

LISTED_FORMULAS = 10


def summary(report: Report, pairs: Sequence[tuple[str, str]], by: str = comparison.WALL) -> str:
    lines = []
    for track in report.tracks:
        title = track.description if len(report.tracks) == 1 else f"{track.name}: {track.description}"
        cells = track.ranking.astype(object).fillna("").astype(str)
        rows = [dict(zip(cells.columns, row, strict=True)) for row in cells.to_numpy()]
        lines.append(ranking_text(title, rows) + track.remark)
        for old, new in pairs:
            if {old, new} <= set(track.runs["solver"]):
                lines += _comparison(track, old, new, by)
        lines.append("")
    lines += [f"{'warning' if notice.grave else 'note'}: {notice.text}" for notice in report.notices]
    return printable("\n".join(lines))


def _comparison(track: Track, old: str, new: str, by: str) -> Iterator[str]:
    yield ""
    yield f"From {old} to {new}:" if by == comparison.WALL else f"From {old} to {new}, by {by}:"
    test = comparison.paired_test(track.runs, old, new, by)
    yield from (f"  {line}" for line in findings(test, set(track.ranking.query("disqualified")["solver"])))
    changes = comparison.changes(track.runs, old, new, by)
    up, down, unit = ("slower", "faster", " s") if by in comparison.TIMES else ("higher", "lower", "")
    worse = changes[changes["change"].isin(["lost", up])]
    yield f"  Lost or {up}: {len(worse):,}. Gained or {down}: {changes['change'].isin(['gained', down]).sum():,}."
    for formula, before, after, _, change in worse.head(LISTED_FORMULAS).itertuples(index=False):
        shown = ["-" if math.isnan(value) else f"{value:,.2f}{unit}" for value in (before, after)]
        yield f"    {change:<6}  {shown[0]:>11} -> {shown[1]:>11}  {formula}"
    if len(worse) > LISTED_FORMULAS:
        yield f"    and {len(worse) - LISTED_FORMULAS:,} more in the report"
