"""`kind: crafted`: each family is a ladder, and a solver gets the next size only once it has solved the one before."""

import re
from collections import defaultdict
from collections.abc import Sequence

from qbf_gallery.demand.requests import Run, RunRequests, Trial
from qbf_gallery.statuses import Status
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Record
from qbf_gallery.tracks.judged import JudgedTrack, Table
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.tracks.track import Contest
from qbf_gallery.values import Limits


class CraftedTrack(Contest):
    solves_its_set = True

    def ask(self, formulas: Sequence[Formula], outer: Limits, requests: RunRequests) -> TrackResults:
        families: dict[str, list[Formula]] = defaultdict(list)
        for formula in sorted(formulas, key=lambda formula: (formula.family, size_of(formula), formula.name)):
            families[formula.family].append(formula)
        results = TrackResults()
        for trial in self.trials(outer):
            for family in families.values():
                for solver in self.solvers:
                    _climb(family, solver, trial, requests, results)
        return results

    def tables(self, judged: JudgedTrack, runs: list[Run]) -> dict[str, Table]:
        table = judged.runs_table(runs)
        table["size"] = [size_of(run.formula) for run in runs]
        return {"runs": table}


def size_of(formula: Formula) -> int:
    """A generator's size, or the last number in the file's name, or else the number of variables."""
    if "size" in formula.columns:
        return formula.columns["size"]
    stem = re.sub(r"(\.[A-Za-z]\w*)+$", "", formula.name.rpartition("/")[2])
    numbers = re.findall(r"\d{1,15}", stem)
    return int(numbers[-1]) if numbers else formula.variables or 0


def _climb(family: list[Formula], solver: str, trial: Trial, requests: RunRequests, results: TrackResults) -> None:
    steps = [prepared for formula in family if (prepared := requests.prepare(solver, formula, trial))]
    if len(steps) < len(family):  # Some formulas are still to be converted.
        requests.tally.add(len(family), len(family) * trial.time, bound=True)
        results.complete = False
        return
    stopped = False
    for place, (formula, step) in enumerate(zip(family, steps, strict=True)):
        if stopped:
            results.add(Run(formula, solver, step.call, Record.of(step.call, Status.SKIPPED)), requests)
        elif step.failed or requests.demand.runs.find(step.call):
            run = requests.solve(solver, formula, trial)
            results.add(run, requests)
            stopped = run is None or run.record.status != Status.SOLVED
        else:
            requests.demand.ladder([later.call for later in steps[place:] if not later.failed], requests.tally)
            results.complete = False
            return
