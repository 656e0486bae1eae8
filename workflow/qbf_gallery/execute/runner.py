"""Make one call of any kind. Plain solver runs load nothing that reads formulas."""

import functools
from typing import TYPE_CHECKING

from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.supervision import SupervisorLost, adopt_orphans, kill_orphans
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call

if TYPE_CHECKING:
    from qbf_gallery.execute.transforming import Transformer

_CAUSE = "it killed the job that ran it, again and again"
KILLED_ITS_JOB = Result(Status.ERROR, cause=_CAUSE, log=f"[{_CAUSE}]\n".encode())


class Runner:
    def __init__(self, executor: RunExecutor) -> None:
        self._executor = executor

    @functools.cached_property
    def _transformer(self) -> "Transformer":
        from qbf_gallery.execute.transforming import Transformer

        return Transformer(self._executor)

    def run(self, call: Call) -> Result:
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
