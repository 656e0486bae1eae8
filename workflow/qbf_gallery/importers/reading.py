"""Reading the runs of any evaluation: choosing the importer."""

from collections.abc import Mapping
from pathlib import Path

from qbf_gallery import tables
from qbf_gallery.analysis.ranking import standing
from qbf_gallery.analysis.scores import column
from qbf_gallery.errors import InputError
from qbf_gallery.importers import aslib, benchexec, mkplot, spreadsheet, wide
from qbf_gallery.importers.imported import Imported, Meanings, complete, content
from qbf_gallery.sets.answers import match_answers, read_answers

__all__ = ["Imported", "is_track", "read_runs"]


def read_runs(
    path: Path,
    time_limit: float | None = None,
    *,
    answers: Path | None = None,
    columns: Mapping[str, str] | None = None,
    words: Mapping[str, str] | None = None,
) -> Imported:
    """Read a table of runs, an ASlib scenario, or the results of BenchExec or mkplot.

    `time_limit` may be lower than the data's. `answers` is a table of known answers. `columns` and `words` map the
    data's own headings and words to ours.
    """
    path, meanings = Path(path), Meanings(columns or {}, words or {})
    for given, allowed in ((columns, spreadsheet.HEADING_MEANINGS), (words, spreadsheet.WORD_MEANINGS)):
        for found, meaning in (given or {}).items():
            if meaning not in allowed:
                raise InputError(f"{found!r} cannot mean {meaning!r}; choose from {', '.join(allowed)}")
    imported = _read(path, meanings)
    if answers is not None:
        _add_answers(imported, Path(answers))
    return complete(imported, path, time_limit)


def is_track(folder: Path) -> bool:
    """Whether this is a track in an edition's results."""
    tracks = folder.resolve().parent
    return tracks.name == "tracks" and (tracks.parent / "summary.json").is_file()


def _add_answers(imported: Imported, path: Path) -> None:
    """The user's known answers outrank those that the data brings."""
    runs = imported.runs
    if not column(runs, "answer", "").isin(["sat", "unsat"]).any():
        raise InputError(f"{path}: the runs hold no sat or unsat answers to check against it")
    formulas = runs["formula"].unique().tolist()
    known = match_answers(read_answers(path), formulas)
    if not known:
        raise InputError(f"{path}: gives no answer for any formula of the runs, such as {formulas[0]}")
    imported.runs = runs.assign(known_answer=runs["formula"].map(known).fillna(runs.get("known_answer", "")))
    imported.notes.append(f"{path.name} gives known answers for {len(known):,} of the {len(formulas):,} formulas.")


def _read_table(path: Path, meanings: Meanings) -> Imported:
    text = tables.read_text(path, content(path))
    if benchexec.is_generated_table(text):
        return benchexec.read_generated_table(path, text, meanings)
    ranking = path.with_name("ranking.csv")
    ours = path.name == "runs.csv" and is_track(path.parent) and ranking.is_file()
    try:
        imported = spreadsheet.read_spreadsheet(path, text, meanings, ours)
    except tables.HeaderError as error:
        if found := wide.read_wide(path, text, meanings):
            return found
        raise InputError(
            f"{error}. Say what a heading means with --column HEADING=MEANING, such as --column 'secs used=time'. "
            "In a table with a column for each solver, leave out other columns with --column HEADING=ignore"
        ) from None
    if ours:
        imported.tools = standing(tables.read_csv(ranking))
        _leave_out_estimated(imported, path.with_name("estimates.csv"))
    return imported


def _leave_out_estimated(imported: Imported, estimates: Path) -> None:
    """A race or a budget chooses its runs by their likely results, so counting them would mislead."""
    if not estimates.is_file():
        return
    table = tables.read_csv(estimates)
    lacking = table.loc[~table["exact"], "solver"].tolist()
    if len(lacking) == len(table):
        raise InputError(f"{estimates.parent}: no solver has all its runs in this race or budget; see {estimates.name}")
    if lacking:
        imported.runs = imported.runs[~imported.runs["solver"].isin(lacking)].reset_index(drop=True)
        imported.warnings.append(
            f"Left out, since a race or a budget made only some of their runs: {', '.join(lacking)}."
        )


def _read(path: Path, meanings: Meanings) -> Imported:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        if path.name in (aslib.RUNS, aslib.DESCRIPTION):
            return aslib.read_aslib(path.parent)
        if benchexec.is_result_file(path):
            return benchexec.read_benchexec(path, [path], meanings)
        if mkplot.is_stat_file(path):
            return mkplot.read_mkplot(path, [path])
        return _read_table(path, meanings)
    if (path / aslib.RUNS).is_file():
        return aslib.read_aslib(path)
    if (path / "runs.csv").is_file():
        return _read_table(path / "runs.csv", meanings)
    if (path / "summary.json").is_file() and (path / "tracks").is_dir():
        raise InputError(f"{path}: holds an edition, whose report is in report/; name one of the folders in tracks/")
    if results := sorted(filter(benchexec.is_result_file, path.rglob("*"))):
        return benchexec.read_benchexec(path, results, meanings)
    if results := sorted(filter(mkplot.is_stat_file, path.iterdir())):
        return mkplot.read_mkplot(path, results)
    raise InputError(
        f"{path}: holds no runs.csv, no ASlib {aslib.RUNS}, no BenchExec .xml file and no mkplot .json file"
    )
