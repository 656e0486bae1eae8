"""The part of the store's journals and logs that belongs to an edition as it is published.

The store also holds the runs of withdrawn tools, earlier builds and dropped sets. None of that may reach an archive.
"""

import re
from collections import defaultdict
from pathlib import Path

from qbf_gallery.files import write_bytes
from qbf_gallery.statuses import Status
from qbf_gallery.store.lines import record_line
from qbf_gallery.store.records import Record
from qbf_gallery.store.store import Store, log_place
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.needed import files_of, with_products

_OUR_NOTE = re.compile(rb"\[(sat|unsat)\]")


def write_runs(case: Case, folder: Path) -> None:
    """Write the edition's journals and logs into `folder`."""
    store = case.replay.store
    own, proofs_of_others = _edition_records(case)
    journals: dict[str, list[Record]] = defaultdict(list)
    for record in sorted([*own, *proofs_of_others], key=lambda record: log_place(record.log)):
        journals[log_place(record.log)[0]].append(record)
    blanked = {record.log for record in proofs_of_others}
    for name, records in journals.items():
        lines = (record_line(r._replace(statistics=None) if r.log in blanked else r) for r in records)
        write_bytes(folder / f"{name}.jsonl", b"".join(lines))
        write_bytes(folder / f"{name}.log", _logs(store, name, records, blanked))


def _edition_records(case: Case) -> tuple[list[Record], list[Record]]:
    """The edition's own records, and those of other tools whose certificates its verdicts may rest on."""
    resolved, runs = case.replay.resolved, case.replay.demand.runs
    tools = {program.identity for program in resolved.programs.values()} | resolved.leaves(resolved.programs).keys()
    tools |= {record.tool for record in runs if record.log in runs.used or record.status == Status.CONVERTED}
    tools |= case.replay.sets.builds() | set(case.identities().values())  # A frozen set may be an earlier build's.
    formulas = files_of(formula for table in case.sets.values() for formula in table) | case.nodes.keys()
    formulas = with_products(formulas, (record for record in runs if record.made and record.tool in tools))
    own, proofs = [], []
    for record in runs:
        if record.log in runs.used or (record.input in formulas and record.tool in tools):
            own.append(record)
        elif record.input in formulas and (record.made or {}).get("attempts"):
            proofs.append(record)
    return own, proofs


def _logs(store: Store, journal: str, records: list[Record], blanked: set[str]) -> bytes:
    """Tables cite a log by its offset, so each stays where it is, with blanks for whatever lay between."""
    path = store.folder / "runs" / f"{journal}.log"
    whole = path.read_bytes() if path.exists() else b""
    kept = bytearray()
    for record in records:
        _, offset, length = log_place(record.log)
        log = whole[offset : offset + length]
        if len(log) < length:  # It is lost, and so are all after it.
            break
        if record.log in blanked:
            log = b"\n".join(line if _OUR_NOTE.fullmatch(line) else b" " * len(line) for line in log.split(b"\n"))
        kept += b" " * (offset - len(kept)) + log
    return bytes(kept)
