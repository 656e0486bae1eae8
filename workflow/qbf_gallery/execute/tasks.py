"""The work that batches are made of, and the files that carry it to a job."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from qbf_gallery.execute.supervisor import GRACE_S
from qbf_gallery.files import read_json, write_json
from qbf_gallery.store.chains import Chain
from qbf_gallery.store.records import Call
from qbf_gallery.tools.programs import Program


def longest(call: Call) -> float:
    """The most seconds that a call's programs can take."""
    program = call.program
    if program.kind == "certification":
        return call.time + GRACE_S + (program.settings["time"] + GRACE_S) * len(program.parts)
    return call.time + GRACE_S


class Task(NamedTuple):
    """Either calls that are made in turn until one is not solved, or all the chains that start from one formula."""

    calls: tuple[Call, ...] = ()
    chains: tuple[Chain, ...] = ()

    def claims(self) -> list[str]:
        """Two tasks that share a key must not be under way at once."""
        return [f"chains {self.chains[0].start['input']}"] if self.chains else [call.key() for call in self.calls]

    def distinct_calls(self) -> list[Call]:
        steps = {step.key(): step for chain in self.chains for step in chain.steps}
        return list(self.calls or steps.values())

    def memory(self) -> int:
        return max(max(call.memory, call.program.settings.get("memory", 0)) for call in self.distinct_calls())

    def cores(self) -> int:
        return max(call.cores for call in self.distinct_calls())

    def if_all_time_out(self) -> float:
        return longest(self.calls[0]) if self.calls else sum(map(longest, self.distinct_calls()))

    def most_calls(self) -> int:
        return len(self.calls) + sum(chain.rounds * len(chain.steps) for chain in self.chains)

    def most_seconds(self) -> float:
        return sum(map(longest, self.calls)) + sum(c.rounds * sum(map(longest, c.steps)) for c in self.chains)


@dataclass
class Batch:
    tasks: list[Task]
    expected: list[float]
    """Each task's expected seconds."""
    store: str = ""
    journal: str = ""
    """The start of the name of each journal that it writes."""
    scratch_mib: int = 0
    mixed_hardware: bool = False
    seconds: float = 0.0
    """The job's wall-time limit, if it has one."""
    deaths_by_call: dict[str, int] = field(default_factory=dict)
    """Only for a task that is tried alone: how often a job has died during each call."""
    activation: dict[str, dict[str, str]] = field(default_factory=dict)
    """The variables that each conda environment sets."""

    def write(self, path: Path) -> None:
        programs: dict[tuple[str, str], tuple[int, Program]] = {}

        def packed(call: Call) -> list[Any]:
            program = call.program
            return [programs.setdefault((program.name, program.identity), (len(programs), program))[0], *call[1:]]

        tasks = [
            [
                list(map(packed, task.calls)),
                [[c.start, list(map(packed, c.steps)), *c[2:]] for c in task.chains],
            ]
            for task in self.tasks
        ]
        write_json(path, {**vars(self), "tasks": tasks, "programs": [p.to_json() for _, p in programs.values()]})

    @classmethod
    def read(cls, path: Path) -> "Batch":
        value = read_json(path)
        programs = [Program.from_json(program).activated(value["activation"]) for program in value.pop("programs")]

        def calls(rows: list[list[Any]]) -> tuple[Call, ...]:
            return tuple(Call(programs[row[0]], *row[1:]) for row in rows)

        value["tasks"] = [
            Task(calls(own), tuple(Chain(start, calls(steps), *rest) for start, steps, *rest in chains))
            for own, chains in value["tasks"]
        ]
        return cls(**value)
