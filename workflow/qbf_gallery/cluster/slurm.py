"""Slurm's three commands, for the jobs of one controller. They all have the same name, and are found by it."""

import os
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qbf_gallery.cluster.submitting import ask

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
        words = ("held", "partitiontimelimit", "partitionconfig", "badconstraints", "invalid", "perjob", "notallowed")
        return self.state == "PENDING" and any(word in self.reason.lower() for word in words)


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
        job, _, cluster = ask([*words, str(script)]).strip().rpartition("\n")[2].partition(";")
        if cluster and any(word.startswith(("--clusters", "-M")) for word in words):
            self._clusters.add(cluster)
        return job

    def _own_jobs(self) -> list[str]:
        clusters = [f"--clusters={','.join(sorted(self._clusters))}"] if self._clusters else []
        return [f"--name={self.name}", *clusters]

    def jobs(self) -> dict[str, Listed]:
        """By id, also those in hidden partitions, and those that have ended and are not yet purged."""
        lines = ask(["squeue", "--all", "--states=all", "--noheader", "--format=%i|%T|%r", *self._own_jobs()])
        rows = (line.strip().split("|", 2) for line in lines.splitlines())
        return {row[0]: Listed(row[1], row[2]) for row in rows if len(row) == 3}

    def cancel_all(self) -> None:
        ask(["scancel", *self._own_jobs()])
