"""The report on an edition: a pure function of the files in its results folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery import files, tables
from qbf_gallery.analysis import chains
from qbf_gallery.analysis.ranking import standing
from qbf_gallery.analysis.scores import column
from qbf_gallery.report import evidence, words
from qbf_gallery.report.figures import solvers as plots
from qbf_gallery.report.figures import style
from qbf_gallery.report.model import Explorer, Figure, Notice, Report, Section, Table, Track, listing, slug
from qbf_gallery.report.sections import (
    authors,
    certainty,
    comparisons,
    doubts,
    estimates,
    experiments,
    methods,
    preprocessing,
    solving,
    subsets,
)
from qbf_gallery.report.sections.solving import Contest
from qbf_gallery.report.site import Site
from qbf_gallery.statuses import Verdict

_TEXT = (
    "base_solver",
    "certifier",
    "cause",
    "failure",
    "author",
    "licence",
    "preprocessed",
    "preprocess_answer",
    "not_final",
    "setting",
)


def write_edition_report(
    results: Path, out: Path, read_log: Callable[[str], str], *, figures: bool = True, drawn: Path | None = None
) -> None:
    """Write the site for results/<name>/ to `out`. `read_log` gives the command and output behind a `log` cell."""
    Site(out, drawn).publish(_Edition(results).report(), read_log, figures)


class _Edition:
    def __init__(self, results: Path) -> None:
        self.results = results
        self.summary: dict[str, Any] = files.read_json(results / "summary.json")
        self.unfinished = self.summary.get("unfinished", [])
        self.specs = {name: spec for name, spec in self.summary["tracks"].items() if name not in self.unfinished}
        self.sets = {name: self.read("sets", name, "formulas") for name in self.summary["sets"]}
        runs = {name: self.read("tracks", name, "runs") for name in self.specs}
        styles = style.assign(set(column(own, "solver", "")) for own in runs.values())
        self.runs_made = dict(runs)
        self.estimates = {name: self.read("tracks", name, "estimates") for name in runs if self.has(name, "estimates")}
        runs |= {name: estimates.with_all_runs(runs[name], own) for name, own in self.estimates.items()}
        self.contests = {
            name: Contest(
                name,
                own,
                self.entries(name),
                styles,
                self.summary["seed"],
                tuple(self.specs[name].get("converted", ())),
            )
            for name, own in runs.items()
        }
        self.chains: dict[str, pd.DataFrame] = {}
        self.combined: dict[tuple[str, str], pd.DataFrame] = {}

    def read(self, folder: str, name: str, table: str) -> pd.DataFrame:
        path = self.results / folder / name / f"{table}.csv"
        # A set that only unfinished tracks need has no table yet, and an empty one has nothing preprocessed.
        optional = table in ("formulas", "preprocessed")
        parameters = {name for tool in self.summary["tools"].values() for name in tool.get("parameters", ())}
        return pd.DataFrame() if optional and not path.exists() else tables.read_csv(path, [*_TEXT, *parameters])

    def has(self, track: str, table: str) -> bool:
        """A track's page follows from the tables that its kind writes, so a new kind gets the usual sections."""
        return (self.results / "tracks" / track / f"{table}.csv").exists()

    def entries(self, track: str) -> dict[str, Any]:
        """The entries as they stand in the track's ranking.csv, in the order in which the tools are declared."""
        entries = standing(self.read("tracks", track, "ranking"))
        return {name: entries[name] for name in (*self.summary["tools"], *entries) if name in entries}

    def report(self) -> Report:
        summary = self.summary
        report = Report(
            summary["name"],
            [self.sampled_track(name) if name in self.estimates else self.track(name) for name in self.specs],
            [],
            [],
            [],
        )
        if self.unfinished:
            report.notices.append(Notice(f"Unfinished, and left out: {listing(self.unfinished, 20)}.", tracks=[]))
        report.notices += [Notice(**doubt) for doubt in summary.get("doubts", ())]
        for name, spec in self.specs.items():
            if spec.get("sampled", {}).get("runs_not_made"):
                text = f"In {name}, some runs were not made, and figures after ≈ are estimates."
                report.notices.append(Notice(text, grave="budget_s" in spec["sampled"], tracks=[name]))
        for estimate in summary.get("parent", {}).get("estimates", ()):
            report.notices.append(Notice(estimate["text"], tracks=[estimate["track"]]))
        across = [*preprocessing.across_tracks(self.chains, self.combined), *self.formats_side_by_side()]
        report.appendix.append(Section("across", "Across tracks", across))
        authors.add_paired_sets(report, self.tracks_to_pair())
        report.appendix.append(self.set_section())
        doubts.add_discrepancies(
            report, *(summary.get(key, []) for key in ("discrepancies", "broken_calls", "rulings"))
        )
        words.add_words(report, summary)
        evidence.add_files(report, self.results, summary, self.sets)
        doubts.add_errors(report)
        doubts.add_set_aside(report, self.sets, summary["sets"])
        doubts.add_hardware(report, summary["hardware"])
        report.appendix.append(methods.edition_methods(summary))
        if probes := [
            f"{listing(names)} in {track}" for track in self.specs if (names := self.competing_probes(track))
        ]:
            text = f"These helped to choose the formulas on which they compete: {'; '.join(probes)}."
            report.notices.append(Notice(text, "#sets", grave=False))
        if again := [name for name, spec in self.specs.items() if spec.get("reruns")]:
            report.notices.append(
                Notice(f"Reruns replaced earlier measurements in {listing(again)}.", "#methods", grave=False)
            )
        return report

    def track(self, name: str) -> Track:
        spec, contest = self.specs[name], self.contests[name]
        read = partial(self.read, "tracks", name)
        described = methods.describe(contest.runs, spec["limits"], "order" if self.has(name, "chains") else "solver")
        description = ", ".join(filter(None, [f"Set {spec['set']}", described]))
        entrants = [*spec.get("solvers", []), *(spec.get("letters") or {}).values()]
        details = pd.DataFrame()
        if self.has(name, "chains"):
            details, own = read("calls"), read("chains")
            track = contest.track(f"{description} for each call" if described else description)
            if len(own):
                self.chains[name] = own
                track.sections = preprocessing.chain_sections(contest, own, details, spec.get("letters") or {})
                track.sections.append(Section("families", "By family", [solving.family_table(contest)]))
                track.explorers[0].title = "Chains"
                preprocessing.explain_orders(track, contest, spec.get("letters") or {})
        elif "preprocessor" in contest.runs:
            details = read("calls")
            entrants += sorted(set(column(details, "tool", "")))
            description += "; the solvers' times leave out the preprocessing" if described else ""
            track = certainty.full_track(contest, description, preprocessing.preprocessor_sections(contest, details))
        else:
            details = read("certificates") if self.has(name, "certificates") else details
            special = [*experiments.certification(details), *self.special(name)]
            track = certainty.full_track(contest, description, special, comparisons.variant_pairs(contest))
            track.remark = " ".join(filter(None, [experiments.certified_share(details), track.remark]))
        if len(details):
            what = "certificates" if self.has(name, "certificates") else "calls"
            track.explorers.append(Explorer(f"{what}-{track.slug}", what.capitalize(), details))
        track.sections.append(methods.roster(entrants, self.summary["tools"], spec.get("withdrawn", ())))
        return track

    def sampled_track(self, name: str) -> Track:
        """A race or a budget. The usual analyses are of the entries that have all their runs."""
        spec, found, runs = self.specs[name], self.estimates[name], self.runs_made[name]
        if found["exact"].all() or ("budget_s" in spec["sampled"] and found["exact"].any()):
            track = self.track(name)
        else:
            # The few that a race runs to the end are a chance selection, and no analysis of them would be fair.
            track = self.contests[name].track("")
            track.sections = [methods.roster(spec["solvers"], self.summary["tools"], spec.get("withdrawn", ()))]
        formulas = self.sets[spec["set"]]
        full = formulas.loc[formulas["included"], ["formula"]].merge(found[["solver"]], how="cross")
        full = full.merge(pd.DataFrame({"repetition": range(spec["repetitions"])}), how="cross")
        track.description = f"Set {spec['set']}, {methods.describe(full, spec['limits'], 'solver')}"
        ranking, narrowing = (self.read("tracks", name, table) for table in ("ranking", "narrowing"))
        styles = self.contests[name].all_styles
        return estimates.with_estimates(track, runs, ranking, found, narrowing, spec["sampled"]["text"], styles)

    def special(self, name: str) -> list[Section]:
        spec, contest = self.specs[name], self.contests[name]
        sections = []
        if original := spec.get("original_set"):
            table = chains.combined(contest.runs, self.read("tracks", name, "preprocessed"), contest.tools)
            self.combined[original, name] = table
            sections.append(preprocessing.combined_section(contest, table, original))
        if len(contest.runs):
            formulas = self.sets[spec["set"]]
            sections += experiments.crafted(contest) if "size" in contest.runs else []
            sections += experiments.samples(contest, formulas, spec.get("pseudonyms", False))
            sections += experiments.sweep(contest, formulas)
            # An entry that a race or a budget has only estimated could be ahead on any part of the set.
            if name not in self.estimates or self.estimates[name]["exact"].all():
                sections += subsets.sections(contest, formulas)
                sections += authors.grid_sections(contest, self.summary["tools"])
        return sections

    def tracks_to_pair(self) -> dict[str, tuple[Contest, pd.DataFrame]]:
        """The tracks in which solvers meet a set directly, with its table. Preprocessed sets have their own section."""
        found = {}
        for name, contest in self.contests.items():
            formulas = self.sets[self.specs[name]["set"]]
            plain = not self.has(name, "calls") and not self.has(name, "certificates")
            if (
                plain
                and len(contest.runs)
                and "preprocessed" not in formulas
                and not self.specs[name].get("original_set")
            ):
                found[name] = contest, formulas
        return found

    def set_section(self) -> Section:
        runs: dict[str, list[pd.DataFrame]] = {}
        for name, spec in self.specs.items():
            if len(own := self.contests[name].runs):
                trusted = own[~own["solver"].isin(own.loc[own["verdict"] == Verdict.WRONG, "solver"])]
                runs.setdefault(spec["set"], []).append(trusted[["formula", "status", "answer", "verdict"]])
        return methods.set_section(
            self.summary["sets"], self.sets, {name: pd.concat(own) for name, own in runs.items()}
        )

    def competing_probes(self, track: str) -> list[str]:
        probes, waiting = set(), [self.specs[track]["set"]]
        while waiting:
            definition = self.summary["sets"].get(waiting.pop(), {})
            probes.update(definition.get("probes", []))
            waiting += definition.get("parents", [])
        contest = self.contests[track]
        ranked = contest.runs[column(contest.runs, "solver", "").isin(contest.ranked)]
        return sorted(probes & set(column(ranked, "base_solver" if "base_solver" in ranked else "solver", "")))

    def formats_side_by_side(self) -> list[Table | Figure]:
        """For each family that solving tracks have in several formats, its web in the first track of each."""
        found: dict[str, dict[str, pd.DataFrame]] = {}
        for name, contest in self.contests.items():
            plain = not self.has(name, "calls") and not self.has(name, "certificates")
            if plain and len(contest.solvers) > 1:
                formulas = self.sets[self.specs[name]["set"]]
                used = formulas[formulas["formula"].isin(contest.runs["formula"])]
                formats = used[["family", "format"]].drop_duplicates().drop_duplicates("family", keep=False)
                rows = solving.webs(contest)
                for family, form in formats.to_numpy():
                    title = f"{style.label(name, 18)} ({form.upper()})"
                    found.setdefault(family, {}).setdefault(
                        form, rows[rows["family"] == family].assign(panel=form, title=title)
                    )
        figures: list[Table | Figure] = []
        for family, webs in sorted(found.items()):
            if len(webs) > 1:
                rows = pd.concat(webs.values())
                styles = {name: next(iter(self.contests.values())).all_styles[name] for name in rows["solver"]}
                draw = partial(plots.spiders, webs=rows, styles=styles, across=3)
                figures.append(Figure(f"formats-{slug(family)}", f"{family} in each format", draw, solving.SPIDER_NOTE))
        return figures
