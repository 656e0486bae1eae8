"""What the rules ask about the edition: which files each job needs, and which names its wildcards can take."""

import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from snakemake.io import ancient

from qbf_gallery.control import freshness
from qbf_gallery.control.controller import Controller
from qbf_gallery.errors import GalleryError, explained
from qbf_gallery.files import read_json
from qbf_gallery.plan.parts import DISPUTES, Part, all_parts
from qbf_gallery.plan.waves import receipts_of
from qbf_gallery.statuses import Stage
from qbf_gallery.terminal import printable

Value = TypeVar("Value")
Inputs = dict[str, str | list[str]]
InputFunction = Callable[[Any], list[str]]


def _or_exit(action: Callable[[], Value]) -> Value:
    """Snakemake would bury our message in a traceback."""
    try:
        return action()
    except BrokenPipeError:  # The reader has seen enough, as with `run -n | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except (GalleryError, OSError) as error:
        status, message = explained(error)
        print(f"error: {printable(message)}", file=sys.stderr)
        sys.exit(status)


def _one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


class EditionInputs:
    """Each `for_` method is the input function of one rule."""

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._controller = _or_exit(lambda: Controller(workflow, config))
        edition = self._controller.edition
        self._parts = all_parts(edition)
        self._by_folder = {part.folder: part for part in self._parts}
        self._by_label = {part.label: part for part in self._parts}
        self.edition_name, self.track_names = edition.name, list(edition.tracks)
        self.edition_pattern = re.escape(edition.name)
        self.set_pattern, self.track_pattern = _one_of(edition.sets), _one_of(edition.tracks)
        self.on_start, self.on_success = self._controller.show_progress, self._controller.succeed
        self.on_error = self._controller.fail

    def target(self, output: str) -> str:
        return str(self._controller.results / output)

    def folders(self, stage: Stage) -> str:
        """A pattern for the folders of the sets and tracks that belong to this stage."""
        return _one_of(part.folder for part in self._parts if part.stage == stage)

    def _inputs(self, output: str, needs: Iterable[str] = ()) -> Inputs:
        _or_exit(self._controller.begin_once)
        changes = self._controller.change_marks.of(output)
        return {"changes": str(changes), "needs": [self.target(name) for name in needs]}

    def _part_inputs(self, part: Part) -> Inputs:
        return self._inputs(part.raw_table, _or_exit(self._controller.begin_once).needs[part])

    def for_tool(self, wildcards: Any) -> Inputs:
        return self._inputs(freshness.manifest_file(wildcards.label))

    def environment(self, wildcards: Any) -> str | None:
        tools = _or_exit(self._controller.begin_once).tools
        return tools[freshness.manifest_file(wildcards.label)].environment or None

    def for_source(self, wildcards: Any) -> Inputs:
        return self._inputs(freshness.source_table(wildcards.name))

    def for_wave(self, wildcards: Any) -> Inputs:
        """The first wave needs the part's sets and tools, and each later one the batches of the wave before."""
        part, wave = self._by_label[wildcards.label], int(wildcards.wave)
        if wave == 1:
            return self._part_inputs(part) | {"trials": self._other_trials(part)}
        before = part.plan(self._controller.results, wave - 1)
        return {"plan": str(before), "batches": list(map(str, receipts_of(before))) if before.exists() else []}

    def _other_trials(self, part: Part) -> list[str]:
        """No run begins before every trial is over, so that a tool that fails its own stops the edition at once.

        The tools of other parts are `ancient` inputs: they are waited for, but never make this part out of date.
        """
        if part == DISPUTES:  # It comes after all other parts anyway.
            return []
        found = _or_exit(self._controller.begin_once)
        manifests = [self.target(tool) for tool in found.tools if tool not in found.needs[part]]
        if not found.is_stale(part.raw_table):  # A missing input would count as a change, though it is ancient.
            manifests = [path for path in manifests if Path(path).exists()]
        return [ancient(path) for path in manifests]

    def for_raw_table(self, wildcards: Any) -> Inputs:
        part = self._by_folder[wildcards.folder]
        if part.stage == Stage.FILTER:
            return self._part_inputs(part)
        return self._part_inputs(part) | {"waves": str(part.waves(self._controller.results) / "finished")}

    def last_plan(self, checkpoint: Any) -> InputFunction:
        """An input function that asks for one wave after another, until one finds that no run is missing."""

        def plan_of_last_wave(wildcards: Any) -> list[str]:
            for wave in itertools.count(1):
                plan = Path(
                    checkpoint.get(edition=wildcards.edition, label=wildcards.label, wave=str(wave)).output.plan
                )
                if not plan.exists() or not receipts_of(plan):  # With --touch, no plan is written.
                    break
            return [str(plan)]

        return plan_of_last_wave

    def for_verdicts(self, _wildcards: Any) -> Inputs:
        return self._inputs(freshness.SUMMARY, [DISPUTES.raw_table])

    def for_ranking(self, wildcards: Any) -> Inputs:
        return self._inputs(freshness.ranking_table(wildcards.name), [freshness.SUMMARY])

    def for_formulas(self, wildcards: Any) -> Inputs:
        return self._inputs(freshness.formulas_table(wildcards.name), [freshness.SUMMARY])

    def for_all_tables(self, _wildcards: Any) -> Inputs:
        scope = self._controller.scope
        tables = [*map(freshness.formulas_table, scope.sets), *map(freshness.ranking_table, scope.tracks)]
        return self._inputs(freshness.TABLES, tables)

    def other_tables(self, judge: Any) -> InputFunction:
        """An input function for the tables of what is finished, though this start has not asked for it."""

        def tables(wildcards: Any) -> list[str]:
            edition, scope = self._controller.edition, self._controller.scope
            others = [name for name in edition.tracks if name not in scope.tracks]
            if not others and len(scope.sets) == len(edition.sets):
                return []
            summary = Path(judge.get(edition=wildcards.edition).output.summary)
            judged = self._controller.results / "work" / "derived.json"
            if not summary.exists() or not judged.exists():
                return [str(summary)]
            derived = read_json(judged)
            names = [*map(freshness.formulas_table, derived["sets"]), *map(freshness.ranking_table, derived["tracks"])]
            return [self.target(name) for name in names]

        return tables

    def for_report(self, _wildcards: Any) -> Inputs:
        return self._inputs(freshness.REPORT, [freshness.TABLES])

    def for_archive(self, _wildcards: Any) -> Inputs:
        return self._inputs(freshness.ARCHIVE, [freshness.REPORT])
