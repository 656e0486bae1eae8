"""The controlling Snakemake process: it holds the edition's lock, starts its jobs' session, and shows progress."""

import atexit
import contextlib
import functools
import logging
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

from qbf_gallery.control import configuration, freshness, published, remeasuring
from qbf_gallery.control.change_marks import ChangeMarks
from qbf_gallery.control.freshness import Freshness
from qbf_gallery.control.lock import lock_edition
from qbf_gallery.edition import ownership
from qbf_gallery.edition.resolved import results_folder
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.plan import forecast
from qbf_gallery.plan.parts import Scope
from qbf_gallery.plan.progress import Display
from qbf_gallery.plan.session import Session
from qbf_gallery.store.store import Store
from qbf_gallery.terminal import printable
from qbf_gallery.tools import environments


class Controller:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow = workflow
        _share_conda_settings(workflow)
        self.resolved = configuration.configured_edition(workflow, config)
        self.edition = self.resolved.edition
        self.results = results_folder(self.edition.name)
        self._file = configuration.edition_file(workflow, config)
        if self._file:
            ownership.check_owner(self.results, self._file)
        self._freshness: Freshness | None = None
        self.change_marks = ChangeMarks(self.resolved)
        self._lock = contextlib.ExitStack()
        self._session: Session | None = None
        self._display: Display | None = None

    @functools.cached_property
    def scope(self) -> Scope:
        """Snakemake knows its targets only after it has read all rules."""
        return configuration.requested_scope(self._workflow, self.edition)

    def begin_once(self) -> Freshness:
        """Find out what is out of date and, if jobs are going to run, take the lock and prepare for them.

        Rules call this when they first ask for an input. Snakemake has not chosen its executor before that, and
        `onstart` comes too late, since by then it has decided what to run.
        """
        if self._freshness is None:
            workflow = self._workflow
            executing = workflow.executor_plugin is not None and not workflow.dryrun and not workflow.touch
            if executing:
                self._refuse_what_is_missing()
                self._lock.enter_context(lock_edition(self.results))
                atexit.register(self._lock.close)
                if self._file:
                    ownership.claim(self.results, self._file)
            store = Store(self.results / "store")
            self._freshness = Freshness(self.resolved, store, self.scope)
            settled = not self._freshness.is_stale(freshness.SUMMARY) and remeasuring.published_as_final(store)
            if executing and not settled and (messages := remeasuring.reopen(self.resolved, store, self.scope)):
                print(printable("\n".join(messages)), file=sys.stderr)
                freshness.forget_all(self.results)
                self._freshness = Freshness(self.resolved, store, self.scope)
            self.change_marks.set(self._freshness)
            if executing:
                self._prepare_jobs(self._freshness)
            elif workflow.dryrun:
                site = configuration.site_of(workflow)
                due = remeasuring.due_runs(self.resolved, store, self.scope)
                print(printable(forecast.forecast(self.resolved, self.scope, site, store, due)))
            elif workflow.touch and self._freshness.is_stale(freshness.SUMMARY):
                logger.warning("The edition has changed. Touching its tables does not hide that from the next run.")
        return self._freshness

    def _refuse_what_is_missing(self) -> None:
        if missing := forecast.missing_in(self.resolved, self.scope):
            raise InputError("\n".join(missing))
        # Snakemake writes the name into each job's command line, and cannot read these characters back from there.
        if self._workflow.non_local_exec and re.search(r"""[,"$`\\]|^'|'$""", self.edition.name):
            raise InputError(
                f"name: on a cluster, an edition's name cannot hold , \" $ ` or \\, nor start or end with '. "
                f"Change it, and rename {self.results} likewise if it exists."
            )
        executor = self._workflow.executor_plugin.name
        if executor in ("slurm", "qbf-slurm") and not shutil.which("sbatch"):
            raise GalleryError("there is no `sbatch` on PATH; the Slurm profile works on a cluster's login node")
        if executor == "slurm":
            logger.warning(
                "With `executor: slurm`, a preempted job or a busy Slurm can stall the edition. "
                "Write `executor: qbf-slurm` in the profile."
            )

    def _prepare_jobs(self, found: Freshness) -> None:
        site = configuration.site_of(self._workflow)
        self._session = Session.begin(
            self.results, self.resolved.to_json(), site=site._asdict(), **self.scope._asdict()
        )
        if not found.store_is_intact:
            freshness.forget_all(self.results)
        # Snakemake would build them without a lock, although other editions share them.
        environments.build(Path(program.environment) for program in found.tools.values() if program.environment)

    def show_progress(self) -> None:
        if self._session:
            self._display = Display(self._session, 10 if self._session.settings["site"]["cluster"] else 1)
            logger.addFilter(self._before_message)

    def _before_message(self, _record: logging.LogRecord) -> bool:
        if self._display:
            self._display.make_room()
        return True

    def succeed(self) -> None:
        if self._display:
            self._display.end()
        # `qbf-gallery run` prints the standings itself, also when there was nothing to do.
        if self._session and configuration.EDITION_VARIABLE not in os.environ:
            print(published.fresh_standings(self._session, self.scope.tracks), end="")

    def fail(self) -> None:
        if self._display:
            self._display.end()
        if self._session:
            for _, message in self._session.failures()[:10]:
                print(f"error: {printable(message)}", file=sys.stderr)
            if shutil.disk_usage(self.results).free < 1 << 20:  # The jobs could then not leave their reasons.
                print(f"error: the disk of {self.results} is full", file=sys.stderr)
            print("Finished runs are kept, and the same command carries on.", file=sys.stderr)


def _share_conda_settings(workflow: Any) -> None:
    """Our code and Snakemake must mean the same folder of environments, whoever builds them."""
    settings = workflow.deployment_settings
    with_conda = DeploymentMethod.CONDA in settings.deployment_method
    if settings.conda_prefix or with_conda:
        os.environ["SNAKEMAKE_CONDA_PREFIX"] = os.path.abspath(settings.conda_prefix or ".snakemake/conda")
    if with_conda:
        environments.offer_conda()
