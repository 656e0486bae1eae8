"""Run an archived edition again, and compare."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis import reproduction
from qbf_gallery.archive.budgeting import lacking_runs, with_published_places
from qbf_gallery.archive.opening import Opened
from qbf_gallery.archive.reviving import Revival, need_formulas
from qbf_gallery.edition.references import nearest
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.files import read_json
from qbf_gallery.sets.answers import match_answers
from qbf_gallery.statuses import Status
from qbf_gallery.terminal import table_text

Launch = Callable[[Path], None]
"""Runs an edition file to its end, or raises."""


def chosen_tracks(archive: Opened, names: list[str]) -> list[str]:
    tracks = archive.resolved.edition.tracks
    for name in (name for name in names if name not in tracks):
        raise InputError(f"{archive.path} has no track '{name}'{nearest(name, tracks)}")
    return names or list(tracks)


def runs_of(results: Path, track: str) -> pd.DataFrame:
    return tables.read_csv(results / "tracks" / track / "runs.csv")


def _names_one_of(formula: str, known: set[str]) -> bool:
    """A ruling may leave out a formula's folder or extension."""
    return formula in known or bool(formula and match_answers({formula: "sat"}, sorted(known)))


def reproduce(
    archive: Opened, name: str, tracks: list[str], sample: int | None, seed: int, launch: Launch
) -> Iterator[str]:
    """The lines to print. It ends in an error if any answer differs. Frozen sets are kept, not derived again."""
    edition, tracks = archive.resolved.edition, chosen_tracks(archive, tracks)
    need_formulas(archive, tracks)
    revival = Revival(archive, name, with_runs=False)
    values = revival.edition_values()
    used = edition.ancestry(edition.tracks[track].set for track in tracks)
    values |= {"sets": {s: values["sets"][s] for s in used}, "tracks": {t: values["tracks"][t] for t in tracks}}
    known = {
        m["formula"]
        for s in used
        for m in tables.read_csv(archive.results / "sets" / s / "formulas.csv").to_dict("records")
    }
    values["rulings"] = [
        ruling.model_dump(exclude_unset=True)
        for ruling in edition.rulings
        if (ruling.set in (None, *used) and _names_one_of(ruling.formula, known))
        or set(edition.disqualified_in(ruling)) & set(tracks)
    ]
    for track in values["tracks"].values() if sample else ():
        drawn = f"{track['set'][:90]} (sample)"
        values["sets"][drawn] = {"from": track["set"], "seed": seed, "sample": {"count": sample}}
        track["set"] = drawn
    probes = {tool for s in used for tool in edition.sets[s].tools()}
    entrants = {tool for track in tracks for tool in edition.tracks[track].entrants()}
    revival.write(values, {tool for tool, _ in edition.commands(tracks)} - (probes - entrants))
    launch(revival.path)

    tools, differing, crashed = read_json(archive.results / "summary.json")["tools"], 0, 0
    for track in tracks:
        old, new = runs_of(archive.results, track), runs_of(revival.results, track)
        pairs, table = reproduction.paired(old, new), reproduction.compared(old, new, tools)
        is_partial = any(lacking_runs(results, [track]) for results in (archive.results, revival.results))
        if is_partial:
            table = with_published_places(table, archive.results, revival.results, track, comparable=not sample)
        tables.write_csv(table, revival.results / "comparison" / f"{track}.csv")
        conflicts = reproduction.differing_answers(pairs)
        differing += len(conflicts)
        holds = table["rank_old"].equals(table["rank_new"])
        changed = (pairs["status_old"] != pairs["status_new"]).sum()
        outcome = f"The ranking {'holds' if holds else 'CHANGED'}."
        if is_partial:
            outcome = "The rankings are not compared." if sample else f"{outcome} Solved counts are estimates."
        yield (
            f"\nTrack {track}: of {len(pairs):,} runs, {len(conflicts):,} gave another answer and {changed:,} another "
            f"status. {outcome}"
        )
        rows = [
            [row[0], *("" if pd.isna(cell) else f"{cell:.4g}" for cell in row[1:])]
            for row in table.itertuples(index=False)
        ]
        yield table_text(["solver", "solved then", "rank then", "solved now", "rank now", "time now/then"], rows)
        for row in conflicts.head(10).to_dict("records"):
            yield f"  {row['solver']} on {row['formula']}: {row['answer_old']} then, {row['answer_new']} now"
        failed = pairs[(pairs["status_old"] == Status.SOLVED) & (pairs["status_new"] == Status.ERROR)]
        crashed += len(failed)
        for row in failed.drop_duplicates("solver").to_dict("records"):
            yield f"  {row['solver']} now fails ({row['cause_new']}); see `qbf-gallery log {row['log_new']}`"
    if crashed:
        raise GalleryError(f"{crashed:,} runs that were solved now fail, and {differing:,} answers differ")
    if differing:
        raise GalleryError(f"{differing:,} answers differ from the archive's")
