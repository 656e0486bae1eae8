"""Reading the runs of any evaluation: choosing the importer."""

from pathlib import Path

from qbf_gallery.errors import InputError
from qbf_gallery.importers import aslib, benchexec, spreadsheet
from qbf_gallery.importers.imported import Imported, complete

__all__ = ["Imported", "read_runs"]


def read_runs(path: Path, time_limit: float | None = None) -> Imported:
    """Read a table of runs, an ASlib scenario, or BenchExec results. `time_limit` may be lower than the data's."""
    path = Path(path)
    return complete(_read(path), path, time_limit)


def _read(path: Path) -> Imported:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        if path.name in (aslib.RUNS, aslib.DESCRIPTION):
            return aslib.read_aslib(path.parent)
        if benchexec.is_result_file(path):
            return benchexec.read_benchexec(path, [path])
        return spreadsheet.read_spreadsheet(path)
    if (path / aslib.RUNS).is_file():
        return aslib.read_aslib(path)
    if (path / "runs.csv").is_file():
        return spreadsheet.read_spreadsheet(path / "runs.csv")
    if results := sorted(filter(benchexec.is_result_file, path.rglob("*"))):
        return benchexec.read_benchexec(path, results)
    raise InputError(f"{path}: holds no runs.csv, no ASlib {aslib.RUNS} and no BenchExec .xml or .xml.bz2 file")
