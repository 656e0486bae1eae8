"""Make one call of any kind. Plain solver runs load nothing that reads formulas."""

import functools
from typing import TYPE_CHECKING

from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.outcomes import NotStarted
from qbf_gallery.execute.supervision import SupervisorLost, adopt_orphans, kill_orphans
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call

if TYPE_CHECKING:
    from qbf_gallery.execute.transforming import Transformer

_CAUSE = "it killed the job that ran it, again and again"
_DOUBT = "its job was killed, perhaps by the cluster for its memory"
KILLED_ITS_JOB = Result(Status.ERROR, cause=_CAUSE, log=f"[{_CAUSE}]\n".encode(), not_final=_DOUBT)

_TINY_SECONDS = 10
_TINY = {
    "qdimacs": b"p cnf 2 2\na 1 0\ne 2 0\n1 -2 0\n-1 2 0\n",
    "dqdimacs": b"p cnf 2 2\na 1 0\nd 2 1 0\n1 -2 0\n-1 2 0\n",
    "qcir": b"#QCIR-G14\nforall(1)\nexists(2)\noutput(3)\n3 = or(1, 2)\n",
    "smt2": b"(assert true)\n(check-sat)\n",
}


class Runner:
    def __init__(self, executor: RunExecutor) -> None:
        self._executor = executor

    @functools.cached_property
    def _transformer(self) -> "Transformer":
        from qbf_gallery.execute.transforming import Transformer

        return Transformer(self._executor)

    def run(self, call: Call) -> Result:
        """A tool that does not start is tried on a tiny formula. If it starts there, this run has the error."""
        self._executor.starter.seed = call.repetition
        self._executor.starter.is_parallel = call.cores > 1
        known = self._executor.starter.known_to_start
        try:
            while True:
                try:
                    return self._run(call)
                except NotStarted as failure:
                    program = failure.program
                format = program.formats[0] if program.formats else "qdimacs"
                self._executor.start(program, _TINY[format], format, _TINY_SECONDS, call.memory)
                known.add(program.identity)
        finally:
            known.clear()

    def _run(self, call: Call) -> Result:
        kind = call.program.kind
        if kind == "solver":
            return Result.of(self._executor.start(call.program, call.input, call.format, call.time, call.memory))
        if kind == "preprocessor":
            return self._transformer.preprocess(call)
        if kind == "converter":
            return self._transformer.convert(call)
        if kind == "stages":
            from qbf_gallery.execute.stages import run_stages

            return run_stages(self._executor, call)
        from qbf_gallery.execute.certifying import Certification

        return Certification(self._executor, call).run()

    def run_as_only_child(self, call: Call) -> Result:
        """For a process with no other children, which can therefore clean up after a run that kills its supervisor."""
        adopt_orphans()
        for _ in range(3):
            try:
                return self.run(call)
            except SupervisorLost:
                kill_orphans()
        return KILLED_ITS_JOB
