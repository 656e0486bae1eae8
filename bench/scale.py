"""Each command on editions of 11,400 and 114,000 runs. The runs' records are made up, in up to 600 journals.

python bench/scale.py [--million]

With --million, it compares planning, judging and reporting on 100,000 runs and on ten times as many.
"""

import contextlib
import random
import sys
import tempfile
from pathlib import Path

from timing import GALLERY, cost, files_in, print_table, write_edition

from qbf_gallery.edition.resolved import resolve
from qbf_gallery.execute.machine import cpu_model
from qbf_gallery.plan.forecast import look_ahead
from qbf_gallery.plan.parts import Scope
from qbf_gallery.store.journal import Journal
from qbf_gallery.store.records import Record

SOLVERS = 38


def make_up_runs(folder: Path, share: float) -> None:
    chance = random.Random(1)
    with contextlib.chdir(folder):
        resolved = resolve(Path("edition.yaml"))
        replay = look_ahead(resolved, Scope.of(resolved.edition))
        calls = [task.calls[0] for task in replay.demand.tasks() if chance.random() < share]
        model = cpu_model()
        for batch in range(300):
            with Journal(replay.store, f"made-up-{batch}") as journal:
                for call in calls[batch::300]:
                    wall = min(10 ** chance.uniform(-2, 4), call.time)
                    status, answer = ("solved", "sat") if wall < call.time else ("timeout", "")
                    figures = {"wall_s": wall, "cpu_s": 0.99 * wall, "memory_mib": chance.uniform(1, 2000)}
                    record = Record.of(
                        call, status, answer=answer, exit_code=0 if answer else None, cpu_model=model, **figures
                    )
                    journal.add(record, f"$ true formula.qdimacs\n[{answer or status}]\n".encode())


def measure(formulas: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_edition(folder, formulas, SOLVERS, disputes={"formulas": 0})

        def gallery(*words: str) -> object:
            return cost(GALLERY, *words, cwd=folder)

        found = {"`run -n`, nothing done": gallery("run", "edition.yaml", "-n", "--", "--profile", "slurm")}
        gallery("run", "--", "--until", "try_tool")  # A tool has its identity only after its trial.
        make_up_runs(folder, 0.9)
        found["`run -n`, nine tenths done"] = gallery("run", "edition.yaml", "-n", "--", "--profile", "slurm")
        make_up_runs(folder, 1)
        found["`run`: read, plan, judge, report"] = gallery("run", "edition.yaml")
        found["`run`, all done"] = gallery("run", "edition.yaml")
        found["`status`, all done"] = gallery("status", "edition.yaml")
        found["`export`"] = gallery("export", "edition.yaml", "--set", "all", "-o", "set.tar.zst")
        found["`prune`"] = gallery("prune", "edition.yaml")
        found["`archive`"] = gallery("archive", "edition.yaml", "-o", "a.tar.zst")
        found["`verify`"] = gallery("verify", "a.tar.zst")
        found["Files written"] = files_in(folder / "results")
        journals = sorted(folder.glob("results/bench/store/runs/*.jsonl"))
        found["`log`"] = gallery("log", f"{journals[0].stem}:0:10")
        for journal in journals[::10]:
            journal.unlink()
        found["`status`, nine tenths done"] = gallery("status", "edition.yaml")
        return found


def growth(formulas: int) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_edition(folder, formulas, SOLVERS, disputes={"formulas": 0})
        planning = cost(GALLERY, "run", "-n", "--", "--profile", "slurm", cwd=folder)
        cost(GALLERY, "run", "--", "--until", "try_tool", cwd=folder)
        make_up_runs(folder, 1)
        return [f"{formulas * SOLVERS:,}", planning, cost(GALLERY, "run", cwd=folder)]


if __name__ == "__main__" and "--million" in sys.argv:
    print_table(["Runs", "`run -n`, nothing done", "`run`: read, plan, judge, report"], map(growth, (2632, 26320)))
elif __name__ == "__main__":
    small, large = measure(300), measure(3000)
    print_table(["", "11,400 runs", "114,000 runs"], ([what, small[what], large[what]] for what in large))
