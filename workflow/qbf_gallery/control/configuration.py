"""Which edition Snakemake was given, which of its parts are asked for, and on what site they run."""

import os
from pathlib import Path
from typing import Any

from qbf_gallery.edition.loading import load_merged
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.resolved import UNPACKED, Resolved, resolve, resolve_edition, results_folder
from qbf_gallery.locations import DEMO
from qbf_gallery.plan.packing import Site
from qbf_gallery.plan.parts import Scope

EDITION_VARIABLE = "QBF_GALLERY_EDITION"
"""`qbf-gallery run` names its edition here, since Snakemake would report a mistake in a --configfile without a line."""


def configured_edition(workflow: Any, config: dict[str, Any]) -> Resolved:
    """Files are read by our own loader, for which a solver named `no` is not the value false."""
    files = _files(workflow, config)
    if not files:
        return resolve_edition(load_merged([], config, "the module's config"), Path.cwd())
    overrides = dict(workflow.config_settings.config)
    if files[-1].name == UNPACKED and not overrides:
        return resolve(files[-1])
    return resolve_edition(load_merged(files, overrides, "--config"), files[-1].parent, files)


def edition_file(workflow: Any, config: dict[str, Any]) -> Path | None:
    """The file that the results belong to. A module's config has none, and an unpacked archive guards its own."""
    files = _files(workflow, config)
    return files[-1] if files and files[-1].name != UNPACKED else None


def _files(workflow: Any, config: dict[str, Any]) -> list[Path]:
    if config and not workflow.modifier.is_main_snakefile():
        return []
    return [Path(file) for file in workflow.overwrite_configfiles or [os.environ.get(EDITION_VARIABLE) or DEMO]]


def requested_scope(workflow: Any, edition: Edition) -> Scope:
    """Verdicts compare the answers of several tracks, and these are the tracks that they wait for.

    If every target is a track, or a file of a track or set, the rest of the edition is left alone.
    """
    named: dict[str, list[str]] = {"tracks": [], "sets": []}
    results = results_folder(edition.name).absolute()
    for target in _targets(workflow.dag_settings, edition):
        folder = Path(os.path.abspath(target)).parent
        if target in edition.tracks:
            named["tracks"].append(target)
        elif folder.parent == results / "tracks" and folder.name in edition.tracks:
            named["tracks"].append(folder.name)
        elif folder.parent == results / "sets" and folder.name in edition.sets:
            named["sets"].append(folder.name)
        else:
            return Scope.of(edition)
    return Scope.of(edition, sorted(named["tracks"], key=list(edition.tracks).index), sorted(named["sets"]))


def _targets(settings: Any, edition: Edition) -> list[str]:
    """Snakemake also makes the files and tracks that `--forcerun` and `--until` name. A stage's rule adds nothing."""
    if not settings or not settings.targets:
        return []
    further = map(str, [*settings.forcerun, *settings.until])
    return [*settings.targets, *(name for name in further if name in edition.tracks or os.sep in name)]


def site_of(workflow: Any) -> Site:
    """A dry run has no executor, so there a default `runtime` is what shows that a cluster's profile is in use."""
    settings = workflow.resource_settings
    limit = dict(settings.default_resources or {}).get("runtime")
    minutes = limit.evaluate(None, input=[], attempt=1, threads=1, rulename="", async_run=None).value if limit else 0
    if workflow.non_local_exec or minutes:
        return Site(cluster=True, minutes=int(minutes or 0))
    return Site(cores=settings.cores or 1)
