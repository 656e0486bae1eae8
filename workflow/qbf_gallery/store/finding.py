"""Find a run's store from a cell of a table."""

import glob
from pathlib import Path

from qbf_gallery.errors import InputError
from qbf_gallery.store.store import Store


def store_of(log: str) -> Store:
    """The store under results/ that holds this cell of a `log` column."""
    journal = glob.escape(log.partition(":")[0])
    for path in Path("results").glob(f"*/store/runs/{journal}.log"):
        return Store(path.parents[1])
    raise InputError(f"no edition under results/ has the log '{log}'; take one from the `log` column of runs.csv")
