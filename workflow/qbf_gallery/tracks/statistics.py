"""The figures that solvers print about themselves, as columns of runs.csv."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from qbf_gallery.demand.requests import Run
from qbf_gallery.execute.streams import CUT, last_matches
from qbf_gallery.store.records import Record, pattern_key
from qbf_gallery.store.store import Store

_COMMAND = re.compile(rb"\A\$ .*\n")


class Statistics:
    def __init__(self, runs: Sequence[Run], store: Store) -> None:
        self._store = store
        self.unknown: Counter[tuple[str, str]] = Counter()
        """By solver and column, the runs that were made before the pattern was given, and whose logs are cut."""
        texts: dict[str, list[str]] = {}
        for place, run in enumerate(runs):
            for column, pattern in run.call.program.statistics.items():
                text = self._text(run.record, pattern)
                if text is None:
                    self.unknown[run.solver, column] += 1
                if column not in texts:
                    texts[column] = [""] * len(runs)
                texts[column][place] = text or ""
        self.columns = {column: _typed(own) for column, own in texts.items()}

    def _text(self, record: Record, pattern: str) -> str | None:
        """The last match in the run's output, which is empty if there is none. Nothing if that cannot be known."""
        if record.statistics and (key := pattern_key(pattern)) in record.statistics:
            return record.statistics[key]
        if not record.log:  # The run was skipped.
            return ""
        log = self._store.log_bytes(record.log)
        if log is None:
            return None
        *earlier, last = CUT.split(_COMMAND.sub(b"", log))
        # A later match may have been left out, so only one behind the last cut is certain. A cut splits a line, too.
        found = last_matches([pattern], last.partition(b"\n")[2] if earlier else last).get(pattern)
        return found or (None if earlier else "")


def _typed(texts: list[str]) -> list[float | None] | list[str]:
    """A column holds numbers, unless one of its values is none."""
    try:
        numbers = [float(text) if text.strip() else None for text in texts]
    except ValueError:
        return texts
    return [number if number is not None and math.isfinite(number) else None for number in numbers]
