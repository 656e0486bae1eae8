"""What each rule does. Every step imports only what it needs."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from qbf_gallery.files import read_json, write_bytes, write_json
from qbf_gallery.plan.session import Session

if TYPE_CHECKING:
    from qbf_gallery.edition.resolved import Resolved


def _resolved(session: Session) -> "Resolved":
    from qbf_gallery.edition.resolved import Resolved

    return Resolved.from_json(read_json(session.folder / "edition.json"))


def read_set(session: Session, name: str) -> None:
    from qbf_gallery.sets.deriving import listing_path
    from qbf_gallery.sets.sources import Source

    resolved = _resolved(session)
    path = listing_path(session.store, resolved, name)
    write_json(path, [formula.to_json() for formula in Source(resolved, name, session.store).table()])
    for other in path.parent.iterdir():
        if other != path and other.stem.rpartition(".")[0] == name:
            other.unlink()


def try_tool(session: Session, identity: str) -> None:
    from qbf_gallery.admission.manifests import write_manifest

    write_manifest(_resolved(session), session.store, identity)


def plan_runs(session: Session, wave: str) -> None:
    from qbf_gallery.plan.planner import plan_wave

    resolved = _resolved(session)
    if wave == "1" and len(session.store.notes("written")) != session.settings["written"]:
        resolved = resolved.found_again(session.store, resolved.programs)
        write_json(session.folder / "edition.json", resolved.to_json())
    plan_wave(session, resolved, int(wave))


def run_batch(session: Session, batch: str) -> None:
    from qbf_gallery.execute import worker as batches

    batches.run_batch(session.folder / f"{batch}.json", session.is_newest)


def judge(session: Session, _: str) -> None:
    from qbf_gallery.control.published import record_published
    from qbf_gallery.replay import Replay
    from qbf_gallery.verdicts.case import Case
    from qbf_gallery.verdicts.discrepancies import Discrepancies
    from qbf_gallery.verdicts.publishing import published_files

    resolved, results = _resolved(session), session.results
    signature = session.store.signature()
    case = Case(Replay(resolved, session.store))
    case.replay.sets.freeze()
    discrepancies = Discrepancies(case)
    discrepancies.write(results)
    written = []
    for name, data in published_files(case, discrepancies):
        write_bytes(results / name, data)
        written.append(name)
    _remove_others(results, written)
    replay = case.replay
    applied = [rerun for own in replay.applied_reruns.values() for rerun in own]
    applied += [rerun for rerun in replay.reruns if rerun.get("set") in replay.sets.frozen]
    session.store.finish_reruns({rerun["generation"] for rerun in applied})
    write_json(results / "work" / "judged.json", resolved.to_json())
    record_published(session, resolved, signature, written)


def _remove_others(results: Path, written: list[str]) -> None:
    """Tables of tracks and sets that are gone or unfinished must not pass for current ones."""
    keep = {results / name for name in written}
    for path in (path for kind in ("sets", "tracks") for path in results.glob(f"{kind}/*/*.csv") if path not in keep):
        path.unlink()
        if not any(path.parent.iterdir()):
            shutil.rmtree(path.parent)


def write_report(session: Session, _: str) -> None:
    from qbf_gallery.report.edition import write_edition_report

    write_edition_report(session.results, session.results / "report", session.store.log)


def archive(session: Session, file: str) -> None:
    from qbf_gallery.archive.packing import pack
    from qbf_gallery.control.finished import finished_case

    pack(finished_case(_resolved(session)), Path(file))
