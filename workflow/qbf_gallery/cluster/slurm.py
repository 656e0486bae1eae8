"""Slurm's three commands, for the jobs of one controller. They all have the same name, and are found by it."""

import os
import re
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qbf_gallery.cluster.submitting import ask, job_id

LOGS = Path(".snakemake", "slurm_logs")
# Snakemake's own Slurm plugin gives these resources the same meanings.
_OPTIONS = {
    "runtime": "--time",
    "mem_mb": "--mem",
    "slurm_partition": "--partition",
    "slurm_account": "--account",
    "constraint": "--constraint",
    "qos": "--qos",
    "clusters": "--clusters",
}
_ENDED = {"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE", "REVOKED"}
_TAKEN_AWAY = {"PREEMPTED", "NODE_FAIL", "BOOT_FAIL"}
# These are parts of the reasons that squeue gives for a job that waits for a person, and not for its turn.
_STUCK = re.compile(
    r"held|partition(timelimit|config|down|inactive)|badconstraints|invalid|perjob|notallowed|minutes(limit)?$",
    re.IGNORECASE,
)


class Listed(NamedTuple):
    """A job as `squeue` shows it."""

    state: str
    reason: str

    @property
    def taken_away(self) -> bool:
        """Whether the cluster has ended it for reasons of its own."""
        return self.state in _TAKEN_AWAY

    @property
    def ended(self) -> bool:
        return self.taken_away or self.state in _ENDED

    @property
    def stuck(self) -> bool:
        """Whether it cannot start unless somebody steps in."""
        return self.state.endswith("_HOLD") or (self.state == "PENDING" and bool(_STUCK.search(self.reason)))


class Slurm:
    def __init__(self) -> None:
        self.name = f"qbf-gallery-{os.urandom(4).hex()}"
        self._clusters: set[str] = set()

    def submit(self, script: Path, cores: int, resources: Mapping[str, Any], avoid: Collection[str]) -> str:
        """Returns the job's id. It keeps away from the nodes in `avoid`."""
        LOGS.mkdir(parents=True, exist_ok=True)
        words = ["sbatch", "--parsable", f"--job-name={self.name}", f"--output={LOGS}/%j.log", "--export=ALL"]
        # With one thread for each core, the job gets whole cores, so their SMT siblings stay idle.
        words += ["--nodes=1", "--ntasks=1", f"--cpus-per-task={cores}", "--threads-per-core=1", "--no-requeue"]
        words += [f"{option}={resources[key]}" for key, option in _OPTIONS.items() if resources.get(key)]
        if avoid:
            words.append(f"--exclude={','.join(sorted(avoid))}")
        words += shlex.split(str(resources.get("slurm_extra", "")))
        answer = ask([*words, str(script)])
        job = job_id(answer)
        cluster = re.search(rf"^{job};(\S+)$", answer, re.MULTILINE)
        if cluster and any(word.startswith(("--clusters", "-M")) for word in words):
            self._clusters.add(cluster[1])
        return job

    def _ask_about_own_jobs(self, *words: str) -> str:
        clusters = [f"--clusters={','.join(sorted(self._clusters))}"] if self._clusters else []
        # A user's own defaults, such as SQUEUE_PARTITION, would hide jobs.
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
        return ask([*words, f"--name={self.name}", *clusters], variables)

    def jobs(self) -> dict[str, Listed]:
        """By id, also those in hidden partitions, and those that have ended and are not yet purged."""
        lines = self._ask_about_own_jobs("squeue", "--all", "--states=all", "--noheader", "--format=%i|%T|%r")
        rows = (line.strip().split("|", 2) for line in lines.splitlines())
        return {row[0]: Listed(row[1], row[2]) for row in rows if len(row) == 3}

    def cancel_all(self) -> None:
        self._ask_about_own_jobs("scancel")
