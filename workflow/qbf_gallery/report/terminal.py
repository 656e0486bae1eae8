"""A report's main findings as plain text."""

from collections.abc import Iterator, Sequence

import pandas as pd

from qbf_gallery.analysis import comparison
from qbf_gallery.report.findings import findings
from qbf_gallery.report.model import Report, Track
from qbf_gallery.report.tabular import number, standing_remarks

LISTED_FORMULAS = 10


def summary(report: Report, pairs: Sequence[tuple[str, str]]) -> str:
    lines = []
    for track in report.tracks:
        lines.append(track.description if len(report.tracks) == 1 else f"{track.name}: {track.description}")
        lines += _ranking(track)
        for old, new in pairs:
            if {old, new} <= set(track.runs["solver"]):
                lines += _comparison(track, old, new)
        lines.append("")
    lines += [f"{'warning' if notice.grave else 'note'}: {notice.text}" for notice in report.notices]
    return "\n".join("".join(char if char.isprintable() else " " for char in line).rstrip() for line in lines)


def _ranking(track: Track) -> Iterator[str]:
    width = max(map(len, ["solver", *track.ranking["solver"]]))
    yield f"rank  {'solver':<{width}}  {'solved':>8}  {'PAR-2':>10}"
    for row, remarks in zip(track.ranking.to_dict("records"), standing_remarks(track.ranking), strict=True):
        rank = "" if pd.isna(row["rank"]) else row["rank"]
        scores = f"{number(row['solved']):>8}  {row['par2']:>10,.3f}"
        yield f"{rank:>4}  {row['solver']:<{width}}  {scores}  {', '.join(remarks)}"
    if track.remark:
        yield track.remark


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
