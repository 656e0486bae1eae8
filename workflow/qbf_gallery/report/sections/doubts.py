"""What casts doubt on the winners: notices for the first screen, and the tables behind them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from qbf_gallery.analysis.scores import column
from qbf_gallery.report import evidence
from qbf_gallery.report.model import Evidence, Explorer, Notice, Report, Section, Table, listing, plural
from qbf_gallery.statuses import Status, Verdict

Record = Mapping[str, Any]


def add_discrepancies(
    report: Report, found: Sequence[Record], broken: Sequence[Record] = (), rulings: Sequence[Record] = ()
) -> None:
    """Records are those of an edition's summary."""
    link = "#discrepancies"
    out: dict[str, list[str]] = {}
    for track in report.tracks:
        for name in track.ranking.loc[track.ranking["disqualified"], "solver"]:
            out.setdefault(name, []).append(track.name)
    if out:
        names = (f"{name} ({listing(tracks, 3)})" if len(report.tracks) > 1 else name for name, tracks in out.items())
        text, tracks = f"Disqualified for wrong answers: {listing(names)}.", [t for own in out.values() for t in own]
        report.notices.append(Notice(text, link if found else "", tracks=tracks))
    elif wrong := sum(record["verdict"] == Verdict.WRONG for record in found):
        report.notices.append(Notice(f"Wrong answers were given on {plural(wrong, 'formula')}.", link))
    if disputed := sum(record["verdict"] == Verdict.DISPUTED for record in found):
        text = f"{plural(disputed, 'formula is', 'formulas are')} disputed, and counted for nobody."
        if open_tracks := [track.name for track in report.tracks if track.ranking["provisional"].any()]:
            text += f" Places are provisional in {listing(open_tracks)}." if len(report.tracks) > 1 else ""
        tracks = [track.name for track in report.tracks if track.ranking["disputed"].any()]
        report.notices.append(Notice(text, link, tracks=tracks))
    if broken:
        tools = listing(sorted({record["tool"] for record in broken}))
        report.notices.append(
            Notice(f"{plural(len(broken), 'call')} of {tools} changed a formula's truth value.", link)
        )
    if applied := sum(record["applied"] for record in rulings):
        report.notices.append(Notice(f"The organisers ruled on {plural(applied, 'formula')}.", link, grave=False))

    rows = [{"formula": record["formula"], **answer} for record in found for answer in record["answers"]]
    rows += [
        {"formula": call["formula"], "solver": call["tool"], "verdict": Verdict.WRONG, "log": call["log"]}
        for call in broken
    ]
    answers = Explorer("discrepancies", "Answers in doubt", pd.DataFrame(rows))
    if rows:
        report.explorers.append(answers)
    report.evidence += [Evidence(evidence.page(record["folder"]), record) for record in found if record.get("folder")]
    calls = pd.DataFrame(broken, columns=["formula", "tool", "evidence"])
    logs = {"tool": [answers.link(log=call["log"]) for call in broken]}
    ruled = pd.DataFrame(rulings, columns=["formula", "answer", "reason", "applied"])
    blocks = [
        _discrepancy_table(found, answers),
        Table("broken-calls", "Preprocessor calls that changed the truth value", calls, links=logs),
        Table("rulings", "Rulings", ruled, "The organisers' decisions. No ruling overrides a certificate."),
    ]
    report.doubts.append(Section("discrepancies", "Discrepancies", [*blocks]))


def _discrepancy_table(found: Sequence[Record], answers: Explorer) -> Table:
    keys = ["formula", "verdict", "truth", "evidence", "folder"]
    table = pd.DataFrame([[record.get(key) or "" for key in keys] for record in found], columns=keys)
    for place, answer in enumerate(("sat", "unsat"), 2):
        who = [
            sorted({given["solver"] for given in record["answers"] if given["answer"] == answer}) for record in found
        ]
        table.insert(place, f"answered_{answer}", pd.Series(who, dtype=object))
    links = {
        "formula": [answers.link(formula=name) for name in table["formula"]],
        "folder": [evidence.page(folder) if folder else "" for folder in table["folder"]],
    }
    shown = table.drop(columns=[name for name in table.columns[4:] if table[name].eq("").all()])
    if "folder" in shown:
        shown["folder"] = ["logs and files" if folder else "" for folder in table["folder"]]
    note = "Each formula leads to the answers given on it."
    return Table("discrepancies", "Wrong and disputed answers", table, note, shown, links=links)


def add_errors(report: Report) -> None:
    """Runs and preprocessor calls that ended in an error, and runs that were measured twice."""
    errors, waited = [], []
    for track in report.tracks:
        for explorer in track.explorers:
            rows = explorer.rows
            if "certifier" in rows:  # its status is that of a run, which is counted already
                continue
            who = "tool" if "tool" in rows else "solver"
            failed = rows[column(rows, "status", "") == "error"]
            for name, own in failed.groupby(who):
                causes = column(own, "cause", "").astype(str)
                cause = causes.mode().iloc[0]
                link = explorer.link(**{who: str(name)}, status=Status.ERROR)
                log = column(own, "log", "")[causes == cause].iloc[0]
                errors.append(
                    (
                        track.name,
                        name,
                        len(own),
                        cause,
                        link,
                        explorer.link(status=Status.ERROR, log=log) if log else "",
                    )
                )
            if again := column(rows, "remeasured", False).astype(bool).sum():
                waited.append((track.name, again, explorer.link(remeasured="yes")))
    if errors:
        table = pd.DataFrame(errors, columns=["track", "tool", "runs", "commonest_cause", "link", "log"])
        text = f"{plural(table['runs'].sum(), 'run')} of {listing(table['tool'].unique(), 4)} ended in an error."
        report.notices.append(Notice(text, "#errors", tracks=table["track"].tolist()))
        links = {"runs": table.pop("link").tolist(), "commonest_cause": table.pop("log").tolist()}
        shown = table if table["commonest_cause"].ne("").any() else table.drop(columns="commonest_cause")
        note = "These count as unsolved. Each number leads to the runs."
        report.doubts.append(
            Section(
                "errors", "Errors", [Table("errors", "Runs that ended in an error", table, note, shown, links=links)]
            )
        )
    if waited:
        table = pd.DataFrame(waited, columns=["track", "runs", "link"])
        text = f"{plural(table['runs'].sum(), 'run was', 'runs were')} measured again after a disturbance."
        report.notices.append(Notice(text, "#remeasured", grave=False))
        block = Table(
            "remeasured",
            "Runs whose first measurement the machine disturbed",
            table[["track", "runs"]],
            links={"runs": table["link"].tolist()},
        )
        report.appendix.append(Section("remeasured", "Runs measured again", [block]))


def add_hardware(report: Report, models: Sequence[str]) -> None:
    if len(models) > 1:
        report.notices.append(Notice(f"Mixed hardware: times from {listing(models)} are not comparable.", "#methods"))


def add_set_aside(report: Report, sets: Mapping[str, pd.DataFrame]) -> None:
    parts = [
        formulas.loc[column(formulas, "set_aside", False).astype(bool), ["formula", "reason"]].assign(set=name)
        for name, formulas in sets.items()
        if len(formulas)
    ]
    if parts and len(table := pd.concat(parts).drop_duplicates(["formula", "reason"])):
        report.notices.append(
            Notice(
                f"{plural(len(table), 'file was', 'files were')} set aside as unreadable or ambiguous.", "#set-aside"
            )
        )
        block = Table(
            "set-aside", "Files that no solver was given", table[["formula", "set", "reason"]], folded=len(table) > 10
        )
        report.doubts.append(Section("set-aside", "Set aside", [block]))
