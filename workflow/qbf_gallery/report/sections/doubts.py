"""What casts doubt on the winners: notices for the first screen, and the tables behind them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from qbf_gallery.analysis.scores import column
from qbf_gallery.report import evidence
from qbf_gallery.report.model import Evidence, Explorer, Notice, Report, Section, Table, Track, listing, plural
from qbf_gallery.statuses import Reliance, Status, Verdict
from qbf_gallery.terminal import podium_doubts

Record = Mapping[str, Any]


def add_discrepancies(
    report: Report, found: Sequence[Record], broken: Sequence[Record] = (), rulings: Sequence[Record] = ()
) -> None:
    """Records are those of an edition's summary."""
    link = "#discrepancies"
    for track in report.tracks:
        where = f" in {track.name}" if len(report.tracks) > 1 else ""
        formulas = set(column(track.runs, "formula", ""))
        # The records of imported results name no tracks.
        own = [r for r in found if (track.name in r["tracks"] if "tracks" in r else r["formula"] in formulas)]
        for text in _verdict_sentences(track, own, where):
            report.notices.append(Notice(text, link if own else "", tracks=[track.name]))
        for text in _unchecked_sentences(track):
            report.notices.append(Notice(f"{track.name}: {text}" if where else text, tracks=[track.name]))
    every_track = [track.name for track in report.tracks]
    for tool in sorted({record["tool"] for record in broken}):
        own = [record for record in broken if record["tool"] == tool]
        tracks = [name for record in own for name in record.get("tracks", every_track)]
        text = f"{plural(len(own), 'call')} of {tool} changed a formula's truth value."
        report.notices.append(Notice(text, link, tracks=tracks))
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
    ruled = pd.DataFrame(rulings, columns=["formula", "answer", "reason", "applied", "state"]).dropna(axis=1, how="all")
    blocks = [
        _discrepancy_table(found, answers),
        Table("broken-calls", "Preprocessor calls that changed the truth value", calls, links=logs),
        Table("rulings", "Rulings", ruled, "The organisers' decisions. No ruling overrides a certificate."),
    ]
    report.doubts.append(Section("discrepancies", "Discrepancies", [*blocks]))


def _verdict_sentences(track: Track, found: Sequence[Record], where: str) -> Iterator[str]:
    """`found` holds the discrepancies on formulas that the track has."""
    ranking, wrong, disputed = track.ranking, 0, 0
    for record in found:
        verdicts = {given["verdict"] for given in record["answers"] if given.get("track", track.name) == track.name}
        wrong += Verdict.WRONG in verdicts
        disputed += record["verdict"] == Verdict.DISPUTED
    if out := list(ranking.loc[ranking["disqualified"], "solver"]):
        yield f"Disqualified{where}{' for wrong answers' if wrong else ''}: {listing(out)}."
    elif wrong:
        yield f"Wrong answers were given on {plural(wrong, 'formula')}{where}."
    provisional = ranking["provisional"].any()
    if disputed:
        text = f"{plural(disputed, 'formula is', 'formulas are')} disputed{where}, and counted for nobody."
        yield f"{text} Places are provisional." if provisional else text
    elif provisional:
        yield f"Places are provisional{where}."


def _unchecked_sentences(track: Track) -> list[str]:
    cells = track.ranking.astype(object).fillna("").astype(str)
    sentences = podium_doubts([dict(zip(cells.columns, row, strict=True)) for row in cells.to_numpy()])
    lone = track.ranking[(column(track.ranking, "lone", 0) > 0) & ~track.ranking["disqualified"]]
    if len(lone) and not any(Reliance.LONE in sentence for sentence in sentences):
        sentences.append(f"Off the podium, nothing has checked the lone answers of {listing(lone['solver'], 3)}.")
    return sentences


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
        for name, own in table.groupby("track", sort=False):
            where = f" in {name}" if len(report.tracks) > 1 else ""
            text = f"{plural(own['runs'].sum(), 'run')} of {listing(own['tool'].unique(), 4)} ended in an error{where}."
            report.notices.append(Notice(text, "#errors", tracks=[str(name)]))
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
        # A track all of whose runs name one model is not concerned.
        tracks = [own.name for own in report.tracks if len(set(column(own.runs, "cpu_model", "")) - {""}) != 1]
        text = f"Mixed hardware: times from {listing(models)} are not comparable."
        report.notices.append(Notice(text, "#methods", tracks=tracks))


def add_set_aside(report: Report, sets: Mapping[str, pd.DataFrame], described: Mapping[str, Record]) -> None:
    """`described` is what the summary says of each set."""
    parts = [
        formulas.loc[column(formulas, "set_aside", False).astype(bool), ["formula", "reason"]].assign(set=name)
        for name, formulas in sets.items()
        if len(formulas)
    ]
    if parts and len(table := pd.concat(parts).drop_duplicates(["formula", "reason"])):
        every_track = [track.name for track in report.tracks]
        for name, own in table.groupby("set", sort=False):
            text = f"{plural(len(own), 'file was', 'files were')} set aside as unreadable or ambiguous"
            where = f" in the set {name}" if len(sets) > 1 else ""
            tracks = described[str(name)].get("tracks", every_track)
            report.notices.append(Notice(f"{text}{where}.", "#set-aside", tracks=tracks))
        block = Table(
            "set-aside", "Files that no solver was given", table[["formula", "set", "reason"]], folded=len(table) > 10
        )
        report.doubts.append(Section("set-aside", "Set aside", [block]))
