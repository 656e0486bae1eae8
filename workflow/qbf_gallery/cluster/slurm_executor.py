"""A Snakemake executor for Slurm that never waits for ever.

A job's own record says whether it is done. Slurm is asked only about jobs that have not said so, and may be silent
for any time. A job that Slurm refuses, preempts or loses with its node is submitted again, and uses up no retry.
"""

import contextlib
import signal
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
_PATIENCE = 5
"""For so many times the profile's `latency-wait`, Slurm may take back a refusal, or tell why a job has ended."""


@dataclass
class _Job:
    script: Path
    record: JobRecord
    submitted: bool = False
    times_taken_away: int = 0
    gone_since: float | None = None
    """When it was first seen to be over, without having succeeded."""


class Executor(RemoteExecutor):
    def __post_init__(self) -> None:
        self._slurm = Slurm()
        self._submitting = threading.Lock()
        self._stopping = False
        self._has_taken_a_job = False
        self._refusals = 0
        self._refused_for_good_since: float | None = None
        self._last_sign_of_life = time.monotonic()
        self._next_submission = self._next_listing = 0.0
        self._warned: dict[str, float] = {}
        self._latency_s = self.workflow.execution_settings.latency_wait
        # Records are files, and cheap to look at. Slurm is asked as rarely as Snakemake's setting says.
        self.next_seconds_between_status_checks = 1
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGURG, lambda _number, _frame: None)

    def run_job(self, job: JobExecutorInterface) -> None:
        """The job is submitted by the thread that watches all jobs, since Slurm may keep it waiting."""
        script = Path(self.get_jobscript(job))
        self.write_jobscript(job, script)
        self.report_job_submission(SubmittedJobInfo(job, aux={"own": _Job(script, JobRecord.create(script))}))

    async def check_active_jobs(self, active_jobs: list[SubmittedJobInfo]) -> AsyncGenerator[SubmittedJobInfo, None]:
        _wake_main_thread()
        submitted = [info for info in active_jobs if _own(info).submitted]
        waiting = [info for info in active_jobs if not _own(info).submitted]
        if submitted or not waiting:
            self._last_sign_of_life = time.monotonic()
        time_to_ask = bool(submitted) and time.monotonic() >= self._next_listing
        listed = self._listing() if time_to_ask else None
        for info in submitted:
            state = _own(info).record.state()
            if state == JobState.SUCCEEDED:
                _log(info).unlink(missing_ok=True)
                self.report_job_success(info)
            elif time_to_ask and (failure := self._failure(info, state, listed)):
                self.report_job_error(info, msg=f"{_name(info)} {failure}. ", aux_logs=[str(_log(info))])
            else:
                yield info
        for info in waiting:
            self._submit(info)
            yield info

    def _listing(self) -> dict[str, Listed] | None:
        """Nothing if Slurm does not answer."""
        try:
            return self._slurm.jobs()
        except Refused as silence:
            self._warn("silence", f"Slurm does not answer ({silence}). Its jobs go on, and it is asked again.")
            return None
        finally:
            pause = self.workflow.remote_execution_settings.seconds_between_status_checks
            self._next_listing = time.monotonic() + pause

    def _failure(self, info: SubmittedJobInfo, state: JobState, listed: dict[str, Listed] | None) -> str:
        """How the job has failed, or nothing if it may still succeed. One that was taken away is submitted again."""
        job = _own(info)
        seen = (listed or {}).get(str(info.external_jobid))
        if seen and seen.stuck:
            self._warn(seen.reason, f"{_name(info)} cannot start ({seen.reason}). Release it, or change the profile.")
        if seen and seen.taken_away and job.times_taken_away + 1 < MOST_SUBMISSIONS:
            self._warn(seen.state, f"{_name(info)} was taken away ({seen.state}), and is submitted again.")
            job.record, job.submitted, job.gone_since = JobRecord.create(job.script), False, None
            job.times_taken_away += 1
            return ""
        if _may_go_on(state, seen, slurm_answers=listed is not None):
            job.gone_since = None
            return ""

        if listed is None or (seen and seen.state == "COMPLETING"):
            # Slurm may yet say that it has taken the job away. But on a dead node, a job can be completing for ever.
            wait_s, failure = _PATIENCE * self._latency_s, "has ended, and Slurm does not say why"
        else:
            # A job that has ended well may have written its record on a node whose files show here only later.
            may_be_late = state != JobState.FAILED and (not seen or seen.state == "COMPLETED")
            wait_s = self._latency_s if may_be_late else 0
            failure = f"ended as {seen.state}" if seen else "is no longer known to Slurm"
        job.gone_since = job.gone_since or time.monotonic()
        return failure if time.monotonic() - job.gone_since >= wait_s else ""

    def _submit(self, info: SubmittedJobInfo) -> None:
        job = _own(info)
        with self._submitting:
            if self._stopping or time.monotonic() < self._next_submission:
                return
            # An `sbatch` that failed, or gave no answer, may have queued the job all the same.
            if job.record.state() != JobState.NOT_STARTED:
                job.submitted, info.external_jobid = True, None
                return
            resources: Any = dict(info.job.resources.items())
            try:
                info.external_jobid = self._slurm.submit(job.record.path, info.job.threads, resources, _avoid(info))
            except Refused as refusal:
                self._wait_after(refusal)
                return
        job.submitted = self._has_taken_a_job = True
        self._refusals, self._refused_for_good_since = 0, None

    def _wait_after(self, refusal: Refused) -> None:
        if self._is_hopeless(refusal):
            self._stopping = True
            with contextlib.suppress(Refused):
                self._slurm.cancel_all()
            error = WorkflowError(f"Slurm refuses the jobs: {refusal}. See the first block of the profile.")
            self.workflow.scheduler.executor_error_callback(error)
            return
        self._refusals += 1
        self._next_submission = time.monotonic() + pause_after(self._refusals)
        self._warn("refusal", f"Slurm takes no job for now ({refusal}). It is tried again.")

    def _is_hopeless(self, refusal: Refused) -> bool:
        now = time.monotonic()
        if not refusal.for_good:
            self._refused_for_good_since = None
            return now - self._last_sign_of_life > LONGEST_REFUSAL_S
        # An account that has worked is called invalid while Slurm's database restarts. That must not end a campaign.
        self._refused_for_good_since = self._refused_for_good_since or now
        return not self._has_taken_a_job or now - self._refused_for_good_since > _PATIENCE * self._latency_s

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


def _wake_main_thread() -> None:
    """Ctrl-C can reach a thread that is just starting `sbatch`, and Python acts on it only when its main thread wakes.

    That thread sleeps until a job ends, so it is sent a signal that does nothing else.
    """
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGURG)


def _may_go_on(state: JobState, seen: Listed | None, slurm_answers: bool) -> bool:
    if not slurm_answers:
        return state in (JobState.NOT_STARTED, JobState.RUNNING)
    if seen is None or seen.state in ("COMPLETED", "COMPLETING"):
        # The record of a job that Slurm has lost sight of, or of another copy of it, still tells the truth.
        return state == JobState.RUNNING
    return not seen.ended


def _name(info: SubmittedJobInfo) -> str:
    return f"Slurm job {info.external_jobid or 'of unknown number'}"


def _log(info: SubmittedJobInfo) -> Path:
    return LOGS / f"{info.external_jobid}.log"


def _own(info: SubmittedJobInfo) -> _Job:
    assert info.aux
    return info.aux["own"]


def _avoid(info: SubmittedJobInfo) -> set[str]:
    edition = dict(getattr(info.job, "wildcards_dict", None) or {}).get("edition")
    return other_nodes.names(Path("results", edition)) if edition else set()
