"""Enter a new solver into an archived edition. On other hardware, its place is an estimate."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis import reproduction
from qbf_gallery.analysis.reproduction import Ratio
from qbf_gallery.archive.opening import Opened
from qbf_gallery.archive.reproducing import Launch, chosen_tracks, runs_of
from qbf_gallery.archive.reviving import Revival, need_formulas
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.files import read_json, write_json
from qbf_gallery.running.programs import Program
from qbf_gallery.running.resolving import Resolver
from qbf_gallery.running.tools import Tool

CALIBRATION_RUNS = 16


class Extension:
    def __init__(
        self, archive: Opened, name: str, solver: str, tools: dict[str, Tool], folder: Path, launch: Launch
    ) -> None:
        """The newcomer is one of `tools`, whose paths start at `folder`."""
        if solver in archive.resolved.used_tools():
            raise InputError(f"{archive.path} has a tool '{solver}' already; give the newcomer another name")
        self._archive, self._name, self._solver, self._launch = archive, name, solver, launch
        self._program: Program = Resolver(tools, folder).program(solver)
        own = [solver, *(stage.tool for stage in tools[solver].stages)]
        self._tools = {name: tools[name].model_dump(by_alias=True, exclude_defaults=True) for name in own}

    def run(self, wanted: list[str], model: str | None) -> Iterator[str]:
        """`model` is the CPU that it will run on, if that is known."""
        archive = self._archive
        tracks = [track for track in chosen_tracks(archive, wanted) if self._fits(track)]
        if not tracks or len(tracks) < len(wanted):
            raise InputError(f"{self._solver} can enter only solving and crafted tracks whose formats it reads")
        need_formulas(archive, tracks)
        revival = Revival(archive, self._name, with_runs=True)
        earlier = archive.resolved.parent.get("estimates", [])
        ratio = None
        if [model] != archive.index["hardware"]:
            yield "To compare the hardware, this first runs the archive's executables on a sample."
            ratio = self._calibrate(tracks, forced=model == "")
        if ratio is None:
            write_json(revival.results / "store" / "hardware.json", {"cpu_model": archive.index["hardware"][0]})
        estimates = self._estimates(revival, tracks, ratio) if ratio else []
        revival.parent = {**revival.parent, "estimates": [*earlier, *estimates]}
        values = self._values(revival, tracks)
        if ratio:  # its times are not comparable, so it gets no rank of its own
            values["tools"][self._solver]["competing"] = False
            tables.write_csv(pd.DataFrame(estimates).drop(columns="text"), revival.results / "estimates.csv")
        self._run(revival, values)
        yield f"To archive the result: qbf-gallery archive {revival.path} -o FILE"

    def _fits(self, name: str) -> bool:
        track = self._archive.resolved.edition.tracks[name]
        table = tables.read_csv(self._archive.results / "sets" / track.set / "formulas.csv")
        formats = set(table.loc[table["included"], "format"])
        return track.kind in ("solving", "crafted") and all(map(self._program.format_for, formats))

    def _values(self, revival: Revival, tracks: list[str]) -> dict[str, Any]:
        values = revival.edition_values()
        values["tools"] = {**self._tools, **values["tools"]}
        for name in tracks:
            track = values["tracks"][name]
            track["solvers"] = [*track["solvers"], self._solver]
            track.pop("max_per_author", None)
        return values

    def _run(self, revival: Revival, values: dict[str, Any]) -> None:
        revival.write(values, (), {(self._solver, "command"): self._program})
        self._launch(revival.path)

    def _calibrate(self, tracks: list[str], forced: bool) -> Ratio | None:
        """Nothing if the hardware turns out to be the same."""
        archive = self._archive
        edition, index = archive.resolved.edition, archive.index["tools"]
        runs = pd.concat([runs_of(archive.results, track).assign(track=track) for track in tracks])
        at_hand = [
            name
            for (name, _), program in archive.resolved.programs.items()
            if all(
                not index[p.identity]["withheld"] or set(index[p.identity]["files"].values()) <= set(archive.supplied)
                for p in program.leaves()
            )
        ]
        estimated = {estimate["solver"] for estimate in archive.resolved.parent.get("estimates", ())}
        runs = runs[(runs["status"] == "solved") & runs["solver"].isin(set(at_hand) - estimated)]
        runs = runs.drop_duplicates(["formula", "solver"])
        # Long enough to measure, and short enough to be solved on a slower machine too.
        fitting = runs[runs["wall_s"] <= runs["time_limit"] / 2].nlargest(4 * CALIBRATION_RUNS, "wall_s")
        long = fitting[fitting["wall_s"] >= reproduction.SHORTEST_S]
        fitting = long if len(long) >= 3 else fitting
        drawn = fitting.sample(min(len(fitting), CALIBRATION_RUNS), random_state=edition.seed % 2**32)
        if len(drawn) < 3:
            raise GalleryError("the archive has too few solved runs of available tools to compare this hardware by")
        revival = Revival(archive, f"{self._name[:85]}-calibration", with_runs=False)
        values: dict[str, Any] = revival.edition_values() | {"tracks": {}}
        for number, ((track, solver), own) in enumerate(drawn.groupby(["track", "solver"])):
            name, limits = f"calibration {number + 1}", own.iloc[0]
            values["sets"][name] = {"from": edition.tracks[str(track)].set, "filter": {"formula": list(own["formula"])}}
            values["tracks"][name] = {"set": name, "solvers": [solver], "time": f"{4 * limits['time_limit']:f}"}
            values["tracks"][name]["memory"] = f"{limits['memory_limit_mib']}M"
        revival.write(values, drawn["solver"])
        self._launch(revival.path)
        again = pd.concat([runs_of(revival.results, name) for name in values["tracks"]])
        if not forced and sorted(set(again["cpu_model"])) == archive.index["hardware"]:
            return None
        ratio = reproduction.speed_ratio(reproduction.paired(drawn, again, ["formula", "solver"]))
        if math.isnan(ratio.high):
            raise GalleryError(f"the archived tools solved too little here to compare by; see {revival.results}")
        return ratio

    def _estimates(self, revival: Revival, tracks: list[str], ratio: Ratio) -> list[dict[str, Any]]:
        """On a slower machine, the newcomer gets a longer limit, which is then scaled back with its times."""
        archive, values = self._archive, self._values(revival, tracks)
        edition, stretch = archive.resolved.edition, max(1.0, ratio.high)
        limits = {
            name: {round(time * stretch, 3): time for time, _ in edition.tracks[name].settings(edition.limits)}
            for name in tracks
        }
        values["tracks"] = {
            name: values["tracks"][name]
            | {"solvers": [self._solver]}
            | {
                "limits": [
                    {"time": f"{round(t * stretch, 3):f}", "memory": f"{m}M"}
                    for t, m in edition.tracks[name].settings(edition.limits)
                ]
            }
            for name in tracks
        }
        self._run(revival, values)
        own = {name: runs_of(revival.results, name) for name in tracks}
        self._run(
            revival,
            self._values(revival, tracks)
            | {"tools": values["tools"] | {self._solver: self._tools[self._solver] | {"competing": False}}},
        )
        tools, estimates = read_json(archive.results / "summary.json")["tools"], []
        for name in tracks:
            judged = runs_of(revival.results, name)
            field, mine = judged[judged["solver"] != self._solver], judged[judged["solver"] == self._solver]
            runs = own[name].assign(time_limit=own[name]["time_limit"].map(limits[name]))
            doubted = mine[mine["verdict"].isin(["wrong", "disputed"])].drop_duplicates("formula").set_index("formula")
            runs["verdict"] = runs["formula"].map(doubted["verdict"]).fillna(runs["verdict"])
            (place, solved), (worst, _), (best, _) = (
                reproduction.estimated_place(field, runs, r, tools) for r in ratio[:3]
            )
            text = (
                f"ESTIMATE for {self._solver} in {name}: "
                + (f"place {place} (between {best} and {worst}), with {solved:g} solved" if place else "disqualified")
                + f". Runs take {ratio.mean:.2f} times as long on its hardware (95% interval {ratio.low:.2f} to "
                f"{ratio.high:.2f}, from {ratio.runs} runs)."
            )
            estimates.append(
                {"track": name, "solver": self._solver, "place": place, "best_place": best, "worst_place": worst}
                | {
                    "solved": solved,
                    "ratio": ratio.mean,
                    "ratio_low": ratio.low,
                    "ratio_high": ratio.high,
                    "text": text,
                }
            )
        return estimates
