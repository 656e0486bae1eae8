"""Single runs outside an edition, which are not stored."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from qbf_gallery.errors import InputError
from qbf_gallery.execute import machine
from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.runner import Runner
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.statuses import Status
from qbf_gallery.store.objects import Objects
from qbf_gallery.store.records import Call
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.provision import provide

_QUOTA_MIB = 10240


class SingleRuns:
    def __init__(self, executor: RunExecutor) -> None:
        self.objects = executor.objects
        self.sandboxes = executor.starter.sandboxes
        self._runner = Runner(executor)

    def run(self, program: Program, data: bytes, format: str, seconds: float, memory: int = 0, seed: int = 1) -> Result:
        """Run a program on a cleansed formula, converted if it must be."""
        target = program.format_for(format)
        if not target:
            raise InputError(f"{program.name} cannot read {format}; it takes {', '.join(program.formats)}")
        if target != format:
            from qbf_gallery.execute.transforming import converted

            conversion, data = converted(data, format, target)
            if conversion.status == Status.ERROR:
                return conversion
        digest = self.objects.put(data)
        try:
            return self._runner.run(Call(program, digest, target, seconds, memory or machine.memory_mib(), seed))
        finally:
            self.objects.path(digest).unlink()


@contextlib.contextmanager
def single_runs() -> Iterator[SingleRuns]:
    with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as folder, Supervisor() as supervisor:
        yield SingleRuns(RunExecutor(supervisor, Objects(Path(folder, "objects")), _QUOTA_MIB))


def solve_file(tool_name: str, formula: Path, seconds: float) -> str:
    """A catalogue solver's answer: sat, unsat, or nothing."""
    from qbf_gallery.formulas.reading import read

    program, reading = provide(tool_name), read(formula)
    with single_runs() as executor:
        return executor.run(program, reading.for_solvers(), reading.format, seconds).answer
