"""Enter a new solver into an archived edition. On other hardware, its place is an estimate."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis import reproduction
from qbf_gallery.analysis.reproduction import Ratio
from qbf_gallery.archive import budgeting
from qbf_gallery.archive.calibrating import calibrate
from qbf_gallery.archive.opening import Opened
from qbf_gallery.archive.reproducing import Launch, chosen_tracks, runs_of
from qbf_gallery.archive.reviving import Revival, need_formulas
from qbf_gallery.edition.resolved import results_folder
from qbf_gallery.edition.submissions import build_submissions
from qbf_gallery.errors import InputError
from qbf_gallery.files import read_json, write_json
from qbf_gallery.sampling.goals import NO_FURTHER_RUNS
from qbf_gallery.statuses import Verdict
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver
from qbf_gallery.tracks.sampleable import SampleableContest
from qbf_gallery.tracks.sampled import SampledRuns


class Extension:
    def __init__(
        self, archive: Opened, name: str, solver: str, tools: dict[str, Tool], folder: Path, launch: Launch
    ) -> None:
        """The newcomer is one of `tools`, whose paths start at `folder`."""
        withdrawn = [name for track in archive.resolved.edition.tracks.values() for name in track.withdrawn]
        if solver in (*archive.resolved.used_tools(), *withdrawn):
            raise InputError(f"{archive.path} has a tool '{solver}' already; give the newcomer another name")
        self._archive, self._name, self._solver, self._launch = archive, name, solver, launch
        results = results_folder(name)
        resolver = Resolver(tools, folder, results / "store", [results.parent])
        build_submissions(resolver, [solver], again=True)
        self._program: Program = resolver.program(solver)
        own = [solver, *(stage.tool for stage in tools[solver].stages)]
        self._tools = {name: tools[name].model_dump(by_alias=True, exclude_defaults=True) for name in own}
        self._budgets: dict[str, str] = {}
        self._running_again: set[str] = set()

    def run(self, wanted: list[str], model: str | None, budget: str | None = None) -> Iterator[str]:
        """`model` is the CPU that it will run on, if that is known; an empty one never counts as the archive's."""
        archive = self._archive
        tracks = [track for track in chosen_tracks(archive, wanted) if self._fits(track)]
        if not tracks or len(tracks) < len(wanted):
            raise InputError(f"{self._solver} can enter only solving and crafted tracks whose formats it reads")
        need_formulas(archive, tracks)
        if budget:
            self._check_budget(tracks)
            self._budgets = budgeting.budgets_by_track(archive, tracks, budget)
        self._running_again = budgeting.lacking_runs(archive.results, tracks)
        if self._running_again:
            yield f"This may also run the archive's {', '.join(sorted(self._running_again))}, for runs that it lacks."
        revival = Revival(archive, self._name, with_runs=True)
        earlier = archive.resolved.parent.get("estimates", [])
        revival.parent = {**revival.parent, "estimates": earlier}
        values, ratio = self._values(revival, tracks), None
        if [model] != archive.index["hardware"]:
            yield "To compare the hardware, this first runs the archive's executables on a sample."
            measured, models = calibrate(archive, f"{self._name[:85]}-calibration", tracks, self._launch)
            ratio = measured if model == "" or models != archive.index["hardware"] else None
        if ratio is None:
            write_json(revival.results / "store" / "hardware.json", {"cpu_model": archive.index["hardware"][0]})
        elif self._running_again:
            raise InputError("the archive lacks runs of its solvers, so it can be extended only on its own hardware")
        else:
            # Its times are not comparable, so it gets no rank. On a slower machine it gets a longer limit.
            values["tools"][self._solver] = self._tools[self._solver] | {"competing": False}
            stretched = self._measure_stretched(revival, tracks, max(1.0, ratio.high))
            played = budgeting.played_alone(revival.results, tracks) if budget else {}
            for name in played:
                values["tracks"][name]["budget"] = str(NO_FURTHER_RUNS)
            self._run(revival, values)
            estimates = [self._estimate(revival, t, stretched[t], ratio, played.get(t)) for t in tracks]
            tables.write_csv(pd.DataFrame(estimates).drop(columns="text"), revival.results / "estimates.csv")
            revival.parent = {**revival.parent, "estimates": [*earlier, *estimates]}
        self._run(revival, values)
        yield f"To archive the result: qbf-gallery archive {revival.path} -o FILE"

    def _fits(self, name: str) -> bool:
        track = self._archive.resolved.edition.tracks[name]
        table = tables.read_csv(self._archive.results / "sets" / track.set / "formulas.csv")
        formats = set(table.loc[table["included"], "format"])
        return track.solves_its_set and all(map(self._program.format_for, formats))

    def _check_budget(self, tracks: list[str]) -> None:
        for name in tracks:
            track = self._archive.resolved.edition.tracks[name]
            if not isinstance(track, SampleableContest) or len(track.limits) > 1:
                raise InputError(
                    f"--budget needs solving tracks with one setting of the limits; leave out {name} with --track"
                )

    def _values(self, revival: Revival, tracks: list[str]) -> dict[str, Any]:
        values = revival.edition_values()
        values["tools"] = {**self._tools, **values["tools"], self._solver: self._tools[self._solver]}
        for name in tracks:
            track = values["tracks"][name]
            track["solvers"] = [*track["solvers"], self._solver]
            track.pop("max_per_author", None)
            if name in self._budgets:
                track.pop("race", None)
                track["budget"] = self._budgets[name]
            else:
                track.pop("budget", None)  # Without --budget, a newcomer gets all its runs, unless it enters a race.
        return values

    def _run(self, revival: Revival, values: dict[str, Any]) -> None:
        revival.write(values, self._running_again, {(self._solver, "command"): self._program})
        self._launch(revival.path)

    def _measure_stretched(self, revival: Revival, tracks: list[str], stretch: float) -> dict[str, pd.DataFrame]:
        """The newcomer's runs under longer limits, each labelled with the track's own limit."""
        edition, values = self._archive.resolved.edition, self._values(revival, tracks)
        values["tracks"] = {name: values["tracks"][name] | {"solvers": [self._solver]} for name in tracks}
        original = {}
        for name, track in values["tracks"].items():
            track.pop("race", None)
            track["limits"] = []
            for seconds, memory in edition.tracks[name].settings(edition.limits):
                original[round(seconds * stretch, 3)] = seconds
                track["limits"].append({"time": f"{seconds * stretch:.3f}", "memory": f"{memory}M"})
        self._run(revival, values)
        runs = {name: runs_of(revival.results, name) for name in tracks}
        return {name: own.assign(time_limit=own["time_limit"].map(original)) for name, own in runs.items()}

    def _estimate(
        self, revival: Revival, track: str, stretched: pd.DataFrame, ratio: Ratio, played: SampledRuns | None
    ) -> dict[str, Any]:
        """By now the track's tables have the verdicts that come of meeting the field. `played` is its budget."""
        if played:
            found = self._place_within_budget(revival, track, played, ratio)
        else:
            found = self._place(runs_of(revival.results, track), stretched, ratio)
        outcome = "disqualified"
        if found["place"]:
            outcome = "place {place} (between {best_place} and {worst_place}), with {solved:g} solved".format(**found)
        text = (
            f"ESTIMATE for {self._solver} in {track}: {outcome}. Runs take {ratio.mean:.2f} times as long on its "
            f"hardware (95% interval {ratio.low:.2f} to {ratio.high:.2f}, from {ratio.runs} runs)."
        )
        ratios = {"ratio": ratio.mean, "ratio_low": ratio.low, "ratio_high": ratio.high}
        return {"track": track, "solver": self._solver, **found, **ratios, "text": text}

    def _place(self, judged: pd.DataFrame, stretched: pd.DataFrame, ratio: Ratio) -> dict[str, Any]:
        tools = read_json(self._archive.results / "summary.json")["tools"]
        field, own = judged[judged["solver"] != self._solver], judged[judged["solver"] == self._solver]
        doubted = (
            own[own["verdict"].isin([Verdict.WRONG, Verdict.DISPUTED])].drop_duplicates("formula").set_index("formula")
        )
        runs = stretched.assign(verdict=stretched["formula"].map(doubted["verdict"]).fillna(stretched["verdict"]))
        (place, solved), (worst, fewest), (best, most) = (
            reproduction.estimated_place(field, runs, r, tools) for r in ratio[:3]
        )
        places = {"place": place, "best_place": best, "worst_place": worst}
        return places | {"solved": solved, "solved_low": fewest, "solved_high": most}

    def _place_within_budget(self, revival: Revival, name: str, played: SampledRuns, ratio: Ratio) -> dict[str, Any]:
        edition = self._archive.resolved.edition
        limit, _ = edition.tracks[name].settings(edition.limits)[0]
        runs = runs_of(revival.results, name)
        doubted = runs[(runs["solver"] == self._solver) & runs["verdict"].isin([Verdict.WRONG, Verdict.DISPUTED])]
        ranking = tables.read_csv(revival.results / "tracks" / name / "ranking.csv")
        found = budgeting.scaled_estimate(played, set(doubted["formula"]), limit, ratio, ranking)
        if ranking.set_index("solver").loc[self._solver, "disqualified"]:
            found |= dict.fromkeys(("place", "best_place", "worst_place"))
        return found
