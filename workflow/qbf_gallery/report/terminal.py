"""A report's main findings as plain text."""

from collections.abc import Iterator, Sequence

from qbf_gallery.analysis import comparison
from qbf_gallery.report.findings import findings
from qbf_gallery.report.model import Report, Track
from qbf_gallery.terminal import printable, ranking_text

LISTED_FORMULAS = 10


def summary(report: Report, pairs: Sequence[tuple[str, str]]) -> str:
    lines = []
    for track in report.tracks:
        title = track.description if len(report.tracks) == 1 else f"{track.name}: {track.description}"
        cells = track.ranking.astype(object).fillna("").astype(str)
        rows = [dict(zip(cells.columns, row, strict=True)) for row in cells.to_numpy()]
        lines.append(ranking_text(title, rows) + track.remark)
        for old, new in pairs:
            if {old, new} <= set(track.runs["solver"]):
                lines += _comparison(track, old, new)
        lines.append("")
    lines += [f"{'warning' if notice.grave else 'note'}: {notice.text}" for notice in report.notices]
    return printable("\n".join(lines))


def _comparison(track: Track, old: str, new: str) -> Iterator[str]:
    yield ""
    yield f"From {old} to {new}:"
    test = comparison.paired_test(track.runs, old, new)
    yield from (f"  {line}" for line in findings(test, set(track.ranking.query("disqualified")["solver"])))
    changes = comparison.changes(track.runs, old, new)
    worse = changes[changes["change"].isin(["lost", "slower"])]
    yield f"  Lost or slower: {len(worse):,}. Gained or faster: {changes['change'].isin(['gained', 'faster']).sum():,}."
    for row in worse.head(LISTED_FORMULAS).to_dict("records"):
        yield f"    {row['change']:<6}  {row['old_s']:>9,.2f} s -> {row['new_s']:>9,.2f} s  {row['formula']}"
    if len(worse) > LISTED_FORMULAS:
        yield f"    and {len(worse) - LISTED_FORMULAS:,} more in the report"
