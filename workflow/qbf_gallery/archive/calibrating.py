"""Compare this hardware with an archive's, by making a seeded sample of its runs again."""

import math
from typing import Any

import pandas as pd

from qbf_gallery.analysis import reproduction
from qbf_gallery.archive.opening import Opened
from qbf_gallery.archive.reproducing import Launch, runs_of
from qbf_gallery.archive.reviving import Revival
from qbf_gallery.errors import GalleryError
from qbf_gallery.statuses import Status

RUNS = 16


def calibrate(archive: Opened, name: str, tracks: list[str], launch: Launch) -> tuple[reproduction.Ratio, list[str]]:
    """The speed ratio, and the CPU models on which the sample ran."""
    drawn, revival = _sample(archive, tracks), Revival(archive, name, with_runs=False)
    values: dict[str, Any] = revival.edition_values() | {"tracks": {}}
    for number, ((track, solver), own) in enumerate(drawn.groupby(["track", "solver"])):
        part, limits = f"calibration {number + 1}", own.iloc[0]
        parent = archive.resolved.edition.tracks[str(track)].set
        values["sets"][part] = {"from": parent, "filter": {"formula": list(own["formula"])}}
        values["tracks"][part] = {"set": part, "solvers": [solver], "time": f"{4 * limits['time_limit']:f}"}
        values["tracks"][part]["memory"] = f"{limits['memory_limit_mib']}M"
        values["tracks"][part]["cores"] = archive.resolved.edition.tracks[str(track)].cores
    revival.write(values, drawn["solver"])
    launch(revival.path)
    again = pd.concat([runs_of(revival.results, part) for part in values["tracks"]])
    ratio = reproduction.speed_ratio(reproduction.paired(drawn, again, ["formula", "solver"]))
    if math.isnan(ratio.high):
        raise GalleryError(f"the archived tools solved too little here to compare by; see {revival.results}")
    return ratio, sorted(set(again["cpu_model"]))


def _sample(archive: Opened, tracks: list[str]) -> pd.DataFrame:
    """Runs that are long enough to measure, and short enough to be solved on a slower machine too."""

    def at_hand(solver: str) -> bool:
        entries = (archive.index["tools"][leaf.identity] for leaf in archive.resolved.program(solver).leaves())
        return all(not e["withheld"] or archive.supplied.keys() >= set(e["files"].values()) for e in entries)

    runs = pd.concat([runs_of(archive.results, track).assign(track=track) for track in tracks])
    estimated = {estimate["solver"] for estimate in archive.resolved.parent.get("estimates", ())}
    usable = runs["solver"].isin(list(filter(at_hand, set(runs["solver"]) - estimated)))
    runs = runs[usable & (runs["status"] == Status.SOLVED) & (runs["wall_s"] <= runs["time_limit"] / 2)]
    runs = runs.drop_duplicates(["formula", "solver"]).nlargest(4 * RUNS, "wall_s")
    if len(runs) < 3:
        raise GalleryError("the archive has too few solved runs of available tools to compare this hardware by")
    long = runs[runs["wall_s"] >= reproduction.SHORTEST_S]
    runs = long if len(long) >= 3 else runs
    return runs.sample(min(len(runs), RUNS), random_state=archive.resolved.edition.seed % 2**32)
