"""The report on a table of runs from anywhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery import __version__
from qbf_gallery.analysis import comparison, coverage
from qbf_gallery.analysis.scores import VBS, Tools, column, counts
from qbf_gallery.errors import InputError
from qbf_gallery.report.figures import style
from qbf_gallery.report.model import Explorer, Notice, Report, Section, Table, listing, plural
from qbf_gallery.report.paper import paper_section
from qbf_gallery.report.sections import certainty, doubts, methods
from qbf_gallery.report.sections.solving import Contest
from qbf_gallery.report.site import Site
from qbf_gallery.statuses import Verdict

MOST_SOLVERS = 200
MOST_CELLS = 20_000_000  # repetitions × formulas × solvers
MOST_GROUPS = 30


def write_runs_report(
    name: str,
    runs: pd.DataFrame,
    out: Path,
    *,
    notes: Sequence[str] = (),
    warnings: Sequence[str] = (),
    tools: Tools | None = None,
    seed: int = 1,
    pairs: Sequence[tuple[str, str]] = (),
    by: str = comparison.WALL,
    paper: Path | None = None,
    figures: bool = True,
) -> Report:
    """Write the site for judged runs to `out`, with ranking.csv.

    `pairs` are further (old, new) solvers, which are compared by the column `by`. `paper` is a file that asks for
    further tables and figures.
    """
    notes, solvers = list(notes), set(runs["solver"])
    _check_size(name, runs)
    # A wrong answer disqualifies, also if it was given on a formula that not all solvers ran on.
    tools = dict(tools or {})
    for solver in runs.loc[column(runs, "verdict", "") == Verdict.WRONG, "solver"].unique():
        tools[solver] = {**tools.get(solver, {}), "disqualified": True}
    versions = [f"{solver}: {tool['version']}" for solver, tool in tools.items() if tool.get("version")]
    if VBS in solvers:
        renamed = f"{VBS} (as imported)"
        runs, tools[renamed] = runs.replace({"solver": {VBS: renamed}}), {"competing": False}
        solvers = set(runs["solver"])
        notes.append(f"The data has a solver named {VBS}. It is shown as {renamed}, outside the competition.")
    groups = coverage.comparable_groups(runs)
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{name}: the solvers ran on {len(groups)} different sets of formulas; a report takes {MOST_GROUPS}"
        )
    for old, new in pairs:
        if unknown := [solver for solver in (old, new) if solver not in solvers]:
            raise InputError(f"{name}: no solver is named {unknown[0]!r}; there are {listing(sorted(solvers), 40)}")
        if old == new or not any({old, new} <= set(group["solver"]) for group in groups):
            raise InputError(f"{name}: {old} and {new} are not two solvers that ran on the same formulas")
        for solver in (old, new):
            if by not in (offered := comparison.measures(runs[runs["solver"] == solver])):
                raise InputError(f"{name}: cannot compare {solver} by {by!r}; choose from {', '.join(offered)}")

    styles = style.assign([set(runs["solver"])])
    report = Report(name, [], [], [], [])
    for number, group in enumerate(groups, 1):
        contest = Contest(f"group-{number}" if len(groups) > 1 else "all", group, tools, styles, seed)
        report.tracks.append(certainty.full_track(contest, methods.describe(group, _limits(group)), pairs=pairs, by=by))
    if len(groups) > 1 or len(groups[0]) < len(runs):
        _add_coverage(report, runs)
    models = sorted(set(column(runs, "cpu_model", "")) - {""})
    doubts.add_discrepancies(report, _discrepancies(runs))
    doubts.add_errors(report)
    doubts.add_hardware(report, models)
    report.notices += [Notice(warning) for warning in warnings]
    report.notices += [Notice(note, grave=False) for note in notes]
    if not column(runs, "answer", "").ne("").any():
        report.notices.append(Notice("The data holds no sat or unsat answers, so none could be checked.", grave=False))
    setup = {
        "Runs": f"{len(runs):,}",
        "Limits": methods.limits_text(_limits(runs)),
        "Hardware": listing(models, 20) or "not in the data",
        "Tool versions": "; ".join(versions) or "not in the data",
        "Seed": seed,
        "qbf-gallery": __version__,
    }
    if paper:
        section, notices = paper_section(paper, runs, tools)
        report.appendix.append(section)
        report.notices += notices
    report.appendix.append(Section("methods", "Methods", [methods.facts(setup)], methods.RULES))

    site = Site(out)
    rankings = [track.ranking.assign(group=track.name) if len(groups) > 1 else track.ranking for track in report.tracks]
    site.write_csv("ranking.csv", pd.concat(rankings))
    site.publish(report, figures=figures)
    return report


def _check_size(name: str, runs: pd.DataFrame) -> None:
    solvers = runs["solver"].nunique()
    if solvers > MOST_SOLVERS:
        raise InputError(
            f"{name}: has {solvers:,} solvers, and a report takes {MOST_SOLVERS}; are two columns swapped?"
        )
    cells = solvers * runs["formula"].nunique() * column(runs, "repetition", 1).nunique()
    if cells > MOST_CELLS:
        raise InputError(f"{name}: solvers × formulas × repetitions is {cells:,}, and a report takes {MOST_CELLS:,}")


def _limits(runs: pd.DataFrame) -> list[dict[str, float]]:
    settings = pd.DataFrame({"time": runs["time_limit"], "memory_mib": column(runs, "memory_limit_mib", 0)})
    return [{"time": time, "memory_mib": memory} for time, memory in settings.drop_duplicates().to_numpy()]


def _add_coverage(report: Report, runs: pd.DataFrame) -> None:
    text = "The solvers ran on different formulas. "
    if len(report.tracks) > 1:
        text += f"They are ranked in {len(report.tracks)} groups, and places cannot be compared between groups."
    else:
        common = report.tracks[0].runs["formula"].nunique()
        text += f"They are ranked on the {plural(common, 'formula')} that all ran on, of {runs['formula'].nunique():,}."
    report.notices.append(Notice(text, "#coverage"))
    solved = counts(runs).groupby([runs["solver"], runs["formula"]]).mean().groupby("solver")
    table = pd.DataFrame({"formulas_given": solved.size(), "solved": solved.sum()}).reset_index()
    if len(report.tracks) > 1:
        table["ranked_in"] = [
            [t.name for t in report.tracks if name in set(t.ranking["solver"])] for name in table["solver"]
        ]
    everything = Explorer("every-run", "Every run", runs)
    report.explorers.append(everything)
    links = {"formulas_given": [everything.link(solver=name) for name in table["solver"]]}
    note = "Over all of each solver's runs, and so not a ranking. A missing run is never counted as a timeout."
    report.doubts.append(
        Section("coverage", "Coverage", [Table("coverage", "What each solver ran on", table, note, links=links)])
    )


def _discrepancies(runs: pd.DataFrame) -> list[dict[str, Any]]:
    verdicts = column(runs, "verdict", "")
    involved = runs[runs["formula"].isin(runs.loc[verdicts.isin([Verdict.DISPUTED, Verdict.WRONG]), "formula"])]
    answers = involved.assign(answer=column(involved, "answer", ""), verdict=column(involved, "verdict", ""))
    answers = answers.loc[
        (answers["answer"] != "") | (answers["verdict"] == Verdict.WRONG), ["formula", "solver", "answer", "verdict"]
    ]
    found: dict[str, list[dict[Any, Any]]] = {}
    for answer in answers.drop_duplicates().sort_values(["formula", "solver"]).to_dict("records"):
        found.setdefault(answer["formula"], []).append(answer)
    labels = dict(zip(involved["formula"], column(involved, "known_answer", ""), strict=True))
    return [
        {
            "formula": formula,
            "verdict": Verdict.DISPUTED if any(a["verdict"] == Verdict.DISPUTED for a in own) else Verdict.WRONG,
            "answers": own,
            "evidence": f"the expected answer is {labels[formula]}" if labels[formula] else "",
        }
        for formula, own in found.items()
    ]
