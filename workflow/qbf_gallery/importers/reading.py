"""Reading the runs of any evaluation: choosing the importer."""

from pathlib import Path

from qbf_gallery import tables
from qbf_gallery.analysis.ranking import standing
from qbf_gallery.errors import InputError
from qbf_gallery.importers import aslib, benchexec, spreadsheet
from qbf_gallery.importers.imported import Imported, complete

__all__ = ["Imported", "is_track", "read_runs"]


def read_runs(path: Path, time_limit: float | None = None) -> Imported:
    """Read a table of runs, an ASlib scenario, or BenchExec results. `time_limit` may be lower than the data's."""
    path = Path(path)
    return complete(_read(path), path, time_limit)


def is_track(folder: Path) -> bool:
    """Whether this is a track in an edition's results."""
    tracks = folder.resolve().parent
    return tracks.name == "tracks" and (tracks.parent / "summary.json").is_file()


def _read_table(path: Path) -> Imported:
    imported, ranking = spreadsheet.read_spreadsheet(path), path.with_name("ranking.csv")
    if path.name == "runs.csv" and is_track(path.parent) and ranking.is_file():
        imported.tools = standing(tables.read_csv(ranking))
    return imported


def _read(path: Path) -> Imported:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        if path.name in (aslib.RUNS, aslib.DESCRIPTION):
            return aslib.read_aslib(path.parent)
        if benchexec.is_result_file(path):
            return benchexec.read_benchexec(path, [path])
        return _read_table(path)
    if (path / aslib.RUNS).is_file():
        return aslib.read_aslib(path)
    if (path / "runs.csv").is_file():
        return _read_table(path / "runs.csv")
    if (path / "summary.json").is_file() and (path / "tracks").is_dir():
        raise InputError(f"{path}: holds an edition, whose report is in report/; name one of the folders in tracks/")
    if results := sorted(filter(benchexec.is_result_file, path.rglob("*"))):
        return benchexec.read_benchexec(path, results)
    raise InputError(f"{path}: holds no runs.csv, no ASlib {aslib.RUNS} and no BenchExec .xml or .xml.bz2 file")
