"""What may be done only to a finished edition."""

from qbf_gallery.control.freshness import REPORT, Origins, is_finished
from qbf_gallery.edition.resolved import Resolved, results_folder
from qbf_gallery.errors import GalleryError
from qbf_gallery.files import read_json
from qbf_gallery.plan.session import Session
from qbf_gallery.replay import Replay
from qbf_gallery.statuses import Status
from qbf_gallery.store.store import Store
from qbf_gallery.tools.builds import Builds
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.needed import needed, products


def finished_case(resolved: Resolved, with_report: bool = False) -> Case:
    name = resolved.edition.name
    session, store = Session.newest(results_folder(name)), Store(results_folder(name) / "store")
    if not is_finished(resolved, store) or (session and session.live_batches()):
        raise GalleryError(f"the edition {name} is unfinished, or has changed since; run it first")
    if with_report and not Origins(resolved, store).hold(REPORT):
        raise GalleryError(f"the report of {name} is missing or out of date; run the edition first")
    return Case(Replay(resolved, store))


def prune(resolved: Resolved) -> str:
    """Outputs of preprocessors go, but none that any frozen set has, since a tool may not repeat itself.

    So do the copies of files that belong to no build. Earlier builds stay, since an edition can name them again.
    """
    case = finished_case(resolved)
    store = case.replay.store
    outputs = {
        file for record in case.replay.demand.runs if record.status == Status.SIMPLIFIED for file in products(record)
    }
    frozen = {row.get("input") for path in store.folder.glob("frozen/*.json") for row in read_json(path)}
    paths = [store.objects.path(file) for file in outputs - needed(case) - frozen if file in store.objects]
    copies = Builds(store.folder).leftovers()
    size = sum(path.stat().st_size for path in (*paths, *copies))
    for path in (*paths, *copies):
        path.unlink()
    also = f" and {len(copies):,} unused copies of tools' files" if copies else ""
    return f"Deleted {len(paths):,} intermediate formulas{also}, {size / 2**20:,.1f} MiB."
