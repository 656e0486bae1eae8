"""The edition as the controlling Snakemake process sees it. The rules ask here for their inputs."""

import contextlib
import functools
import logging
import os
import shutil
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

from qbf_gallery.admission.manifests import is_ready
from qbf_gallery.control import published
from qbf_gallery.control.lock import lock_edition
from qbf_gallery.edition.resolved import resolve, results_folder
from qbf_gallery.errors import GalleryError, explained
from qbf_gallery.execute import machine
from qbf_gallery.files import read_json, write_json
from qbf_gallery.locations import DEMO, PACKAGE, RESOURCES
from qbf_gallery.plan import forecast
from qbf_gallery.plan.packing import Site
from qbf_gallery.plan.progress import STAGES, Display
from qbf_gallery.plan.session import Session
from qbf_gallery.sets.deriving import listing_path
from qbf_gallery.terminal import printable
from qbf_gallery.tools import environments

EDITION_VARIABLE = "QBF_GALLERY_EDITION"
Value = TypeVar("Value")


def _or_exit(action: Callable[[], Value]) -> Value:
    """Snakemake would bury our message in a traceback."""
    try:
        return action()
    except (GalleryError, OSError) as error:
        status, message = explained(error)
        print(f"error: {printable(message)}", file=sys.stderr)
        sys.exit(status)


class Controller:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        path = Path([os.environ.get(EDITION_VARIABLE) or DEMO, *(workflow.overwrite_configfiles or ())][-1])
        self.resolved = _or_exit(lambda: resolve(path))
        self.edition = self.resolved.edition
        self.results = results_folder(self.edition.name)
        self.session = Session.new(self.results)
        self._held = contextlib.ExitStack()
        self._display: Display | None = None
        workflow.deployment_settings.conda_prefix = environments.environments_folder()

    @property
    def _executing(self) -> bool:
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    @functools.cached_property
    def _tracks(self) -> list[str] | None:
        """The targets, if they are all tracks."""
        targets = list(self._workflow.dag_settings.targets) if self._workflow.dag_settings else []
        return targets if targets and all(target in self.edition.tracks for target in targets) else None

    @functools.cached_property
    def _site(self) -> Site:
        limit = self._workflow.resource_settings._parsed_default_resources.get("runtime")
        runtime = limit.evaluate(None, input=[], attempt=1, threads=1, rulename="", async_run=None).value
        cluster = self._workflow.non_local_exec or bool(runtime)
        return Site(1 if cluster else self._workflow.resource_settings.cores or 1, cluster, int(runtime or 0))

    @functools.cached_property
    def _current(self) -> bool:
        """Whether the tables are up to date. Asking is what begins the session."""
        return _or_exit(self._begin)

    def _begin(self) -> bool:
        if self._executing:
            self._lock = lock_edition(self.results)
        current = published.is_current(self.results, self.resolved, self._tracks)
        current &= self._workflow.executor_plugin is not None and not self._workflow.dag_settings.forceall
        if not current:  # Snakemake would not notice: a missing input alone does not outdate an output
            self._workflow.dag.forcerules.add(self._workflow.get_rule("judge"))
        if self._workflow.dryrun:
            replay = forecast.look_ahead(self.resolved, self._tracks)
            print(f"{forecast.runs_table(replay)}\n{forecast.jobs_note(replay, self._site)}")
        if self._executing:
            self.session.store.create()
            self.session.take_over()
            if not current:
                published.forget_published(self.results)
                self._equip()
        return current

    def _equip(self) -> None:
        if self._workflow.executor_plugin.name == "slurm" and not shutil.which("sbatch"):
            raise GalleryError("there is no `sbatch` on PATH; the Slurm profile works on a cluster's login node")
        if not self._site.cluster and self._workflow.global_resources.get("mem_mb").value is None:
            self._workflow.register_resource("mem_mb", machine.memory_mib())
        if any(program.environment for program in self._untried.values()):
            self._held.enter_context(environments.building())
            self._workflow.deployment_settings.deployment_method = frozenset({DeploymentMethod.CONDA})

    @functools.cached_property
    def _untried(self) -> dict[str, Any]:
        programs = self.resolved.leaves(self.edition.commands(self._tracks))
        drawing = self._workflow.executor_plugin is None
        return {
            key: program for key, program in programs.items() if drawing or not is_ready(self.session.store, program)
        }

    def _is_read(self, name: str) -> bool:
        store = self.session.store
        path = listing_path(store, self.resolved, name)
        if self._workflow.executor_plugin is None or not path.exists():
            return False
        if self.resolved.parent:  # there is nothing to read it from
            return True
        return all(
            m["input"] in store.objects and m["sha256"] in store.objects for m in read_json(path) if m["included"]
        )

    def environment(self, wildcards: Any) -> str | None:
        return self._untried[wildcards.tool].environment or None

    def before_planning(self, wildcards: Any) -> list[str]:
        """For the first wave, sets and tools. For a later one, the batches of the wave before."""
        if wildcards.wave != "1":
            plan = self.session.plan(int(wildcards.wave) - 1)
            return [str(plan.with_name(f"{name}.done")) for name in read_json(plan)["batches"]]
        return self._preparations

    @functools.cached_property
    def _preparations(self) -> list[str]:
        sets = [f"sets/{name}.done" for name in self.edition.sources(self._tracks) if not self._is_read(name)]
        return [f"{self.session.folder}/{name}" for name in (*sets, *(f"tools/{key}.done" for key in self._untried))]

    def all_runs(self, checkpoints: Any) -> Callable[[Any], list[str]]:
        def last_plan(_wildcards: Any) -> list[str]:
            if self._current:
                return []
            if not self._executing:  # no plan is made, so one batch stands for each stage
                return [str(self.session.plan(1).with_name(f"{stage}-1.done")) for stage in STAGES]
            plans = (checkpoints.plan_runs.get(wave=str(wave)).output.plan for wave in count(1))
            return [next(plan for plan in plans if not read_json(Path(plan))["batches"])]

        return last_plan

    def report_sources(self, _wildcards: Any) -> list[str]:
        folders = (PACKAGE / "report", PACKAGE / "analysis")
        return sorted(map(str, [*(RESOURCES / "report").iterdir(), *(p for f in folders for p in f.rglob("*.py"))]))

    def start(self) -> None:
        _ = self._current
        self._held.close()
        settings: dict[str, Any] = {"tracks": self._tracks, "site": self._site._asdict()}
        settings["written"] = len(self.session.store.notes("written"))
        _or_exit(lambda: write_json(self.session.folder / "settings.json", settings))
        _or_exit(lambda: write_json(self.session.folder / "edition.json", self.resolved.to_json()))
        self._display = Display(self.session, 10 if self._site.cluster else 0.5)
        logger.addFilter(self._before_message)

    def _before_message(self, _record: logging.LogRecord) -> bool:
        if self._display:
            self._display.make_room()
        return True

    def succeed(self) -> None:
        if self._display:
            self._display.end()
        if EDITION_VARIABLE not in os.environ and (self.results / "summary.json").exists():  # `run` prints them itself
            print(published.standings(self.results, self._tracks))

    def fail(self) -> None:
        if self._display:
            self._display.end()
        for _, message in self.session.failures()[:10]:
            print(f"error: {printable(message)}", file=sys.stderr)
        if shutil.disk_usage(self.results).free < 1 << 20:  # so the jobs could not leave their reasons
            print(f"error: the disk of {self.results} is full", file=sys.stderr)
        print("Finished runs are kept, and the same command carries on.", file=sys.stderr)
