"""A Snakemake executor for Slurm that never waits for ever.

A job's own record says whether it is done. Slurm is asked only about jobs that have not said so, and may be silent
for any time. A job that Slurm refuses, preempts or loses with its node is submitted again, and uses up no retry.
"""

import contextlib
import threading
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from snakemake_interface_executor_plugins.jobs import JobExecutorInterface

from qbf_gallery.cluster import other_nodes
from qbf_gallery.cluster.job_record import JobRecord, JobState
from qbf_gallery.cluster.slurm import LOGS, Listed, Slurm
from qbf_gallery.cluster.submitting import LONGEST_REFUSAL_S, Refused, pause_after

MOST_SUBMISSIONS = 50
"""A job that the cluster has taken away so often counts as failed."""
_REPEAT_WARNING_S = 600


@dataclass
class _Job:
    script: Path
    submissions: int = 0
    record: JobRecord | None = None
    """There is none while the job waits to be submitted."""
    gone_since: float | None = None


class Executor(RemoteExecutor):
    def __post_init__(self) -> None:
        self._slurm = Slurm()
        self._submitting = threading.Lock()
        self._stopping = False
        self._refusals, self._next_submission, self._last_sign_of_life = 0, 0.0, time.monotonic()
        self._next_listing = 0.0
        self._warned: dict[str, float] = {}
        # Records are files, and cheap to look at. Slurm is asked as rarely as Snakemake's setting says.
        self.next_seconds_between_status_checks = 1

    def run_job(self, job: JobExecutorInterface) -> None:
        """The job is submitted by the thread that watches all jobs, since Slurm may keep it waiting."""
        script = Path(self.get_jobscript(job))
        self.write_jobscript(job, script)
        self.report_job_submission(SubmittedJobInfo(job, aux={"own": _Job(script)}))

    async def check_active_jobs(self, active_jobs: list[SubmittedJobInfo]) -> AsyncGenerator[SubmittedJobInfo, None]:  # type: ignore[override]
        submitted = [info for info in active_jobs if _own(info).record]
        waiting = [info for info in active_jobs if not _own(info).record]
        listed = self._listing() if submitted else None
        if submitted or not waiting:
            self._last_sign_of_life = time.monotonic()
        for info in submitted:
            if self._is_still_active(info, listed):
                yield info
        for info in waiting:
            self._submit(info)
            yield info

    def _listing(self) -> dict[str, Listed] | None:
        """Nothing if it is too early to ask again, or if Slurm does not answer."""
        if time.monotonic() < self._next_listing:
            return None
        try:
            return self._slurm.jobs()
        except Refused as silence:
            self._warn("silence", f"Slurm does not answer ({silence}). Its jobs go on, and it is asked again.")
            return None
        finally:
            pause = self.workflow.remote_execution_settings.seconds_between_status_checks
            self._next_listing = time.monotonic() + pause

    def _is_still_active(self, info: SubmittedJobInfo, listed: dict[str, Listed] | None) -> bool:
        job, name = _own(info), f"Slurm job {info.external_jobid}"
        assert job.record
        state, log = job.record.state(), LOGS / f"{info.external_jobid}.log"
        if state == JobState.SUCCEEDED:
            log.unlink(missing_ok=True)
            self.report_job_success(info)
            return False
        if listed is None:
            return True
        seen = listed.get(str(info.external_jobid))
        if (seen and not seen.ended) or (not seen and state == JobState.RUNNING):
            job.gone_since = None
            if seen and seen.stuck:
                self._warn(seen.reason, f"{name} cannot start ({seen.reason}). Release it, or change the profile.")
            return True
        if seen and seen.taken_away and job.submissions < MOST_SUBMISSIONS:
            self._warn(seen.state, f"{name} was taken away ({seen.state}), and is submitted again.")
            job.record = job.gone_since = None
            return True
        # A job that has ended well may have written its record on a node whose files show here only later.
        job.gone_since = job.gone_since or time.monotonic()
        may_be_late = state != JobState.FAILED and (not seen or seen.state == "COMPLETED")
        if may_be_late and time.monotonic() - job.gone_since < self.workflow.execution_settings.latency_wait:
            return True
        ending = f"ended as {seen.state}" if seen else "is no longer known to Slurm"
        self.report_job_error(info, msg=f"{name} {ending}. ", aux_logs=[str(log)])
        return False

    def _submit(self, info: SubmittedJobInfo) -> None:
        job = _own(info)
        with self._submitting:
            if self._stopping or time.monotonic() < self._next_submission:
                return
            record = JobRecord.create(job.script, job.submissions + 1)
            resources: Any = dict(info.job.resources.items())
            try:
                info.external_jobid = self._slurm.submit(record.path, info.job.threads, resources, _avoid(info))
            except Refused as refusal:
                self._wait_after(refusal)
                return
        job.record, job.submissions, self._refusals = record, job.submissions + 1, 0

    def _wait_after(self, refusal: Refused) -> None:
        if refusal.for_good or time.monotonic() - self._last_sign_of_life > LONGEST_REFUSAL_S:
            self._stopping = True
            with contextlib.suppress(Refused):
                self._slurm.cancel_all()
            error = WorkflowError(f"Slurm refuses the jobs: {refusal}. See the first block of the profile.")
            self.workflow.scheduler.executor_error_callback(error)
            return
        self._refusals += 1
        self._next_submission = time.monotonic() + pause_after(self._refusals)
        self._warn("refusal", f"Slurm takes no job for now ({refusal}). It is tried again.")

    def _warn(self, kind: str, text: str) -> None:
        if kind not in self._warned or time.monotonic() - self._warned[kind] > _REPEAT_WARNING_S:
            self._warned[kind] = time.monotonic()
            self.logger.warning(text)

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        """Jobs are cancelled by their common name. `active_jobs` lacks those that are being looked at just now."""
        self._stopping = True
        with self._submitting:
            for attempt in range(3):
                with contextlib.suppress(Refused):
                    self._slurm.cancel_all()
                    return
                time.sleep(pause_after(attempt))
        self.logger.warning(f"Slurm does not answer. Cancel the jobs later with `scancel --name={self._slurm.name}`.")


def _own(info: SubmittedJobInfo) -> _Job:
    assert info.aux
    return info.aux["own"]


def _avoid(info: SubmittedJobInfo) -> set[str]:
    edition = dict(getattr(info.job, "wildcards_dict", None) or {}).get("edition")
    return other_nodes.names(Path("results", edition)) if edition else set()
