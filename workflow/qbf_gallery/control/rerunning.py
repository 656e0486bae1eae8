"""Ask for new measurements of a track, or for a frozen set to be derived again. Earlier runs stay in the store."""

import time
from pathlib import Path

from qbf_gallery import tables
from qbf_gallery.cluster import other_nodes
from qbf_gallery.control import freshness
from qbf_gallery.control.lock import lock_edition
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.references import nearest
from qbf_gallery.edition.renaming import anchored, under_todays_names
from qbf_gallery.edition.resolved import Resolved, results_folder
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute import machine
from qbf_gallery.plan.session import Session
from qbf_gallery.sets.answers import match_answers
from qbf_gallery.sets.members import newest_table
from qbf_gallery.store.journal import Journal
from qbf_gallery.store.store import Store


def ask_for_rerun(
    resolved: Resolved, track: str | None, solver: str | None, set_name: str | None, formula: str = "", reason: str = ""
) -> None:
    """The same request, while unfinished, carries on instead of starting over."""
    edition = resolved.edition
    request = _of_track(edition, track, solver or "") if track else _of_set(edition, str(set_name), solver)
    results = results_folder(edition.name)
    if formula:
        request |= _of_formula(results / "sets" / edition.tracks[str(track)].set, formula)
    with lock_edition(results):
        store = Store(results / "store")
        for rerun in under_todays_names(store.reruns(), resolved):
            is_same = request.items() <= rerun.items() and rerun.get("sha256") == request.get("sha256")
            if is_same and not rerun.get("finished"):
                return
        store.add_rerun(**anchored(request | ({"reason": reason} if reason else {}), resolved))


def _of_formula(set_folder: Path, name: str) -> dict[str, str]:
    """The formula may be named as in a table of known answers. The rerun belongs to its bytes."""
    path = newest_table(set_folder)
    if not path.exists():
        raise InputError(f"the set '{set_folder.name}' has not been derived yet; run the edition first")
    files = {row["formula"]: row["sha256"] for row in tables.read_csv(path).to_dict("records") if row["included"]}
    meant = [name] if name in files else list(match_answers({name: "sat"}, list(files)))
    if len(meant) != 1:
        raise InputError(f"'{name}' does not name one formula of the set '{set_folder.name}'{nearest(name, files)}")
    return {"formula": meant[0], "sha256": files[meant[0]]}


def start_over_on(edition: Edition, model: str) -> int:
    """Make `model` the edition's CPU model, and withdraw the runs from all others. Returns their number.

    Frozen sets rest on such runs, so they are set aside too.
    """
    results = results_folder(edition.name)
    with lock_edition(results):
        store, session = Store(results / "store"), Session.newest(results)
        if session and session.live_batches():
            raise GalleryError(f"batches of {edition.name} are still running; wait for them, or cancel them")
        # A misspelt model would withdraw every run, so it must be one that this edition has met.
        met = {machine.cpu_model(), store.hardware(), *other_nodes.models(results).values()}
        met |= {record.cpu_model for record in store.runs()}
        if model not in met - {""}:
            raise InputError(f"no batch has met the CPU model '{model}'{nearest(model, sorted(met - {''}))}")
        others = [record for record in store.runs() if record.cpu_model != model]
        with Journal(store, "other-cpu") as journal:
            for record in others:
                journal.retract(record)
        if others and (store.folder / "frozen").exists():
            (store.folder / "frozen").rename(store.folder / f"frozen-before-{time.strftime('%Y%m%d%H%M%S')}")
        store.choose_hardware(model)
        freshness.forget_all(results)
    return len(others)


def _of_track(edition: Edition, name: str, solver: str) -> dict[str, str]:
    if name not in edition.tracks:
        raise InputError(f"there is no track '{name}'{nearest(name, edition.tracks)}")
    track = edition.tracks[name]
    tools = track.entrants()
    if solver and solver not in tools:
        raise InputError(f"the track '{name}' has no tool '{solver}'{nearest(solver, tools)}")
    return {"track": name, "solver": solver}


def _of_set(edition: Edition, name: str, solver: str | None) -> dict[str, str]:
    frozen = [name for name, definition in edition.sets.items() if definition.tools()]
    if name not in frozen:
        raise InputError(f"there is no set '{name}' that depends on timings{nearest(name, frozen)}")
    if solver:
        raise InputError("--solver goes with --track")
    return {"set": name}


def members_of(results: Path, name: str) -> dict[str, str]:
    path = results / "sets" / name / "formulas.csv"
    rows = tables.read_csv(path, ["input"]).to_dict("records") if path.exists() else []
    return {row["formula"]: row["input"] for row in rows if row["included"]}


def difference(name: str, before: dict[str, str], after: dict[str, str]) -> str:
    lines = [f"  - {formula}" for formula in before if formula not in after]
    lines += [f"  + {formula}" for formula in after if formula not in before]
    lines += [f"  ~ {formula}" for formula in after if before.get(formula, after[formula]) != after[formula]]
    return "\n".join([f"Set {name}: " + ("(- left, + joined, ~ changed)" if lines else "no change"), *lines])
