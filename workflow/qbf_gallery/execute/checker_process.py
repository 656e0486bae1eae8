"""A supervisor that forks our own checker for each job, where the usual one starts a program.

It loads numba only once a job has asked for that, and every later job inherits the compiled loops.
"""

import importlib
import os
import pickle
import resource
import signal
import tempfile
import traceback
from pathlib import Path

from qbf_gallery import process

process.tune()

from qbf_gallery.certificates import jobs  # noqa: E402 (numpy reads the settings when it is imported)
from qbf_gallery.certificates.warm import warm_up  # noqa: E402
from qbf_gallery.execute import checker, supervisor  # noqa: E402
from qbf_gallery.files import write_bytes  # noqa: E402
from qbf_gallery.jit import Kernel  # noqa: E402


class ForkedRun(supervisor.Run):
    compiled = False

    def start(self) -> None:
        if self.request["argv"] == [checker.COMPILED] and not ForkedRun.compiled:
            warm_up()
            ForkedRun.compiled = True
        super().start()

    def spawn(self, out: int, err: int) -> int:
        pid = os.fork()
        if pid:
            return pid
        try:
            self._leave_supervisor(out, err)
            self._do_job()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        os._exit(1)

    def _leave_supervisor(self, out: int, err: int) -> None:
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        for number in signal.SIGTERM, signal.SIGCHLD:
            signal.signal(number, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(out, 1)
        os.dup2(err, 2)
        tempfile.tempdir = self.request["folder"]
        # The supervisor cannot see a temporary file that has no name.
        most = int(min(self.request["quota"], 2**62))
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        resource.setrlimit(resource.RLIMIT_FSIZE, (most if hard < 0 else min(most, hard), hard))

    def _do_job(self) -> None:
        def report(finding: jobs.Finding) -> None:
            write_bytes(folder / checker.FINDING, pickle.dumps(finding))

        folder = Path(self.request["folder"])
        job, working_folder = pickle.loads((folder / checker.JOB).read_bytes())
        os.chdir(working_folder)
        if not ForkedRun.compiled:
            Kernel.before_loading = lambda: os._exit(checker.NEEDS_COMPILED)
        report(jobs.attempt(job, lambda outcome: report(jobs.Finding(outcome))))


if __name__ == "__main__":
    importlib.import_module("pysat.solvers")  # Most jobs need it, and each would import it anew.
    supervisor.main(ForkedRun)
