"""Which stored files an edition's results rest on. The rest are intermediate formulas, which can be made again."""

from collections import defaultdict
from collections.abc import Iterable

from qbf_gallery.statuses import Status
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Record
from qbf_gallery.verdicts.case import Case


def products(record: Record) -> list[str]:
    made = record.made or {}
    files = [made.get("input"), made.get("trace"), *(a.get("certificate") for a in made.get("attempts", ()))]
    return [file for file in files if file]


def files_of(formulas: Iterable[Formula]) -> set[str]:
    return {file for formula in formulas if formula.input for file in (formula.sha256, formula.input, formula.original)}


def with_products(files: set[str], records: Iterable[Record]) -> set[str]:
    """These files, and all that the records have made of them, at any remove."""
    made: dict[str, list[str]] = defaultdict(list)
    for record in records:
        made[record.input] += products(record)
    found, pending = set(files), list(files)
    while pending:
        new = set(made.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def needed(case: Case) -> set[str]:
    files = files_of(member for table in case.sets.values() for member in table)
    files |= {run.formula.input for results in case.tracks.values() for run in results.runs}
    files |= {formula for lineage in case.contested() for formula in lineage} | (
        case.certificates.keys() & case.nodes.keys()
    )
    return with_products(files, (r for r in case.replay.demand.runs if r.made and r.status != Status.SIMPLIFIED))


def withheld_files(case: Case) -> set[str]:
    """The needed files that belong to a set which is not redistributable, or were made from such files."""
    sets = case.replay.edition.sets
    closed = [name for name in case.sets if not sets[name].redistributable]
    members = (member for name in closed for member in case.sets[name] if member.included or not sets[name].parents)
    return with_products(files_of(members), case.replay.demand.runs) & needed(case) if closed else set()
