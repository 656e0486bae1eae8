"""Single runs outside an edition, which are not stored."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from qbf_gallery.errors import InputError
from qbf_gallery.measuring.runner import Runner
from qbf_gallery.measuring.workbench import Result, Workbench
from qbf_gallery.running import machine
from qbf_gallery.running.objects import Objects
from qbf_gallery.running.programs import Program
from qbf_gallery.running.provision import provide
from qbf_gallery.running.store import Call
from qbf_gallery.running.supervision import Supervisor

_QUOTA_MIB = 10240


class Trier:
    def __init__(self, bench: Workbench) -> None:
        self.objects = bench.objects
        self._runner = Runner(bench)

    def run(self, program: Program, data: bytes, format: str, seconds: float, memory: int = 0) -> Result:
        """Run a program on a cleansed formula, converted if it must be."""
        target = program.format_for(format)
        if not target:
            raise InputError(f"{program.name} cannot read {format}; it takes {', '.join(program.formats)}")
        if target != format:
            from qbf_gallery.measuring.transforming import converted

            conversion, data = converted(data, format, target)
            if conversion.status == "error":
                return conversion
        digest = self.objects.put(data)
        try:
            return self._runner.run(Call(program, digest, target, seconds, memory or machine.memory_mib()))
        finally:
            self.objects.path(digest).unlink()


@contextlib.contextmanager
def trier() -> Iterator[Trier]:
    with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as folder, Supervisor() as supervisor:
        yield Trier(Workbench(supervisor, Objects(Path(folder)), _QUOTA_MIB))


def solve_file(tool_name: str, formula: Path, seconds: float) -> str:
    """A catalogue solver's answer: sat, unsat, or nothing."""
    from qbf_gallery.formulas.reading import read

    program, reading = provide(tool_name), read(formula)
    with trier() as bench:
        return bench.run(program, reading.for_solvers(), reading.format, seconds).answer
