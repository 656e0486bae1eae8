"""The Slurm executor against scripts that stand in for a misbehaving sbatch, squeue and scancel."""

import os
import re
import signal
import subprocess

import pytest

from qbf_gallery.cluster import generic
from qbf_gallery.cluster.job_record import JobRecord, JobState
from qbf_gallery.cluster.slurm import Listed
from qbf_gallery.cluster.submitting import Refused, job_id
from tests.lab import HONEST, processes_with, wait_until

# In sbatch, $n is the number of this call, and `start` runs the job in the background.
SBATCH = """\
echo >> submissions; n=$(wc -l < submissions)
for script; do :; done
start() { "$script" > /dev/null 2>&1 & }
"""
SNAKEFILE = """
rule all:
    input: {outputs}
    localrule: True

rule job:
    output: "out{{number}}"
    retries: 1
    shell: "false"
"""


def start(lab, sbatch, squeue, job="touch out1", outputs=("out1",), **variables):
    """The job's script is `job` alone, which saves starting a Snakemake for it."""
    for name, body in {"sbatch": SBATCH + sbatch, "squeue": squeue, "scancel": 'echo "$@" >> cancelled'}.items():
        lab.script(f"bin/{name}", body)
    lab.write("job.sh", f"#!/bin/sh\necho >> starts\n{job}\n")
    lab.write("Snakefile", SNAKEFILE.format(outputs=list(outputs)))
    words = ["--executor", "qbf-slurm", "--jobs", "2", "--jobscript", "job.sh", "--latency-wait", "1"]
    words += ["--seconds-between-status-checks", "1", "--scheduler", "greedy"]
    variables = lab.environment(PATH=f"{lab.folder}/bin:{os.environ['PATH']}", **variables)
    return lab.start(*words, program="snakemake", env=variables, stderr=subprocess.STDOUT)


def printed_by(process, status=0):
    try:
        printed = process.communicate(timeout=100)[0]
    finally:
        process.kill()
    assert process.returncode == status, printed
    return printed


def lines(lab, name):
    path = lab.folder / name
    return len(path.read_text().splitlines()) if path.exists() else 0


def test_a_job_that_sbatch_took_without_saying_so_runs_once(lab):
    # The first copy starts only when the second is submitted, and outlasts it.
    sbatch = """
[ $n = 1 ] && { echo 'Socket timed out on send/recv operation' >&2; exit 1; }
start; until [ -e starts ]; do sleep 0.1; done; "$script"; echo 2"""
    printed = printed_by(start(lab, sbatch, "echo '2|COMPLETED|None'", "sleep 4; touch out1"))
    assert (lines(lab, "submissions"), lines(lab, "starts")) == (2, 1)
    assert "Error in rule" not in printed


@pytest.mark.parametrize("squeue", ["exit 1", "echo '1|COMPLETING|None'; echo '2|RUNNING|None'"])
def test_a_failed_job_is_tried_again_though_slurm_never_says_that_it_has_ended(lab, squeue):
    printed = printed_by(start(lab, "start; echo $n", squeue, "[ $(wc -l < starts) = 2 ] && touch out1"))
    assert "Slurm job 1 has ended, and Slurm does not say why" in printed


def test_jobs_that_are_cancelled_or_purged_in_the_queue_end_the_workflow(lab):
    printed = printed_by(start(lab, "echo $n", "echo '1|CANCELLED|None'"), status=1)
    assert "Slurm job 1 ended as CANCELLED" in printed
    assert "Slurm job 2 is no longer known to Slurm" in printed


def test_neither_an_account_that_fails_for_a_moment_nor_the_users_defaults_disturb_the_jobs(lab):
    sbatch = """
[ $n = 2 ] && { echo 'Invalid account or account/partition combination specified' >&2; exit 1; }
echo $n; echo 'You have 900 hours left.'; (sleep 3; start) > /dev/null 2>&1 &"""
    squeue = """[ -n "$SQUEUE_PARTITION" ] || printf '1|PENDING|Priority\\n3|PENDING|Priority\\n'"""
    printed = printed_by(start(lab, sbatch, squeue, "touch out1 out2", ["out1", "out2"], SQUEUE_PARTITION="gpu"))
    assert "Error in rule" not in printed
    assert (lines(lab, "submissions"), lines(lab, "cancelled")) == (3, 0)


def test_ctrl_c_during_a_refusal_cancels_the_other_jobs_whichever_thread_it_reaches(lab):
    sbatch = "[ $n = 1 ] || { echo QOSMaxSubmitJobPerUserLimit >&2; exit 1; }; echo $n"
    process = start(lab, sbatch, "echo '1|PENDING|Priority'", outputs=["out1", "out2"])
    wait_until(lambda: lines(lab, "submissions") >= 2)
    # A signal that is sent to a thread's id goes to that thread, and Linux may choose any for Ctrl-C.
    threads = sorted(map(int, os.listdir(f"/proc/{process.pid}/task")))
    os.kill(next(thread for thread in threads if thread != process.pid), signal.SIGINT)
    printed_by(process, status=1)
    assert (lab.folder / "cancelled").read_text().startswith("--name=qbf-gallery-")


def test_ctrl_c_ends_the_jobs_that_the_generic_executor_forgets_while_it_asks_about_them(lab):
    lab.script("qsub", 'setsid "$1" > /dev/null 2>&1 & echo 1')
    lab.script("status", "touch asking; sleep 100")
    lab.script("solver", "touch running; sleep 200")
    lab.write("job.sh", f"#!/bin/sh\n{lab.folder}/solver\n")
    lab.write("Snakefile", SNAKEFILE.format(outputs=["out1"]))
    words = ["--executor", "cluster-generic", "--jobs", "1", "--jobscript", "job.sh", "--scheduler", "greedy"]
    words += [
        "--cluster-generic-submit-cmd",
        f"{generic.COMMAND} submit ./qsub",
        "--seconds-between-status-checks",
        "1",
    ]
    words += ["--cluster-generic-status-cmd", "./status", "--cluster-generic-cancel-cmd", "true"]
    process = lab.start(*words, program="snakemake", stderr=subprocess.STDOUT)
    wait_until(lambda: (lab.folder / "asking").exists() and (lab.folder / "running").exists())
    os.killpg(process.pid, signal.SIGINT)
    print(printed_by(process, status=1))
    wait_until(lambda: not processes_with(f"{lab.folder}/solver"), 30)


def test_a_job_that_is_submitted_again_shares_its_record_until_a_copy_starts(lab):
    script = lab.write("job.sh", f"echo >> {lab.folder}/starts")
    first, second = JobRecord.create(script), JobRecord.create(script)
    for record in (first, second):
        subprocess.run([record.path], check=True)
        assert second.state() == JobState.SUCCEEDED
    assert lines(lab, "starts") == 1
    assert JobRecord.create(script).state() == JobState.NOT_STARTED


def test_the_id_is_found_among_a_sites_own_lines():
    answers = {
        "12;north": "12",
        "12.pbs01.example": "12.pbs01.example",
        'Your job 12 ("job-3") has been submitted': "12",
        "Job <12> is submitted to queue <long24>.": "12",
        "Submitted batch job 12": "12",
    }
    for answer, expected in answers.items():
        assert job_id(f"Charging project 4711\n{answer}\n900 hours left\n") == expected


def test_a_limit_for_each_job_is_final_and_a_limit_for_each_user_is_not():
    final = ["QOSMaxWallDurationPerJobLimit", "AssocMaxMemPerNode", "No partition specified or system default"]
    passing = ["QOSMaxSubmitJobPerUserLimit", "AssocMaxSubmitJobLimit", "Invalid authentication credential"]
    assert [text for text in final + passing if Refused(text).for_good] == final
    stuck = ["JobHeldAdmin", "PartitionDown", "AssocGrpCPUMinutesLimit", "AssocGrpBillingMinutes"]
    moving = ["Priority", "QOSMaxJobsPerUserLimit"]
    assert [reason for reason in stuck + moving if Listed("PENDING", reason).stuck] == stuck


def test_jobs_ask_for_their_scratch_space_once_a_node_is_found_to_keep_it_in_memory(lab):
    lab.formulas(1, 0)
    lab.contest({"s": lab.script("s", HONEST)}).edition(scratch="2G")
    lab.script("bin/sbatch", f'{SBATCH}echo "$@" >> asked; export TMPDIR=/dev/shm; start; echo $n')
    lab.script("bin/squeue", "printf '1|RUNNING|None\\n2|RUNNING|None\\n'")
    lab.script("bin/scancel", "true")
    variables = lab.environment(PATH=f"{lab.folder}/bin:{os.environ['PATH']}")
    words = ["run", "--", "--profile", "slurm", "--until", "solve_formulas"]
    assert "A node keeps /dev/shm in memory" in lab.command(*words, env=variables)
    first, second = map(int, re.findall(r"--mem=(\d+)", (lab.folder / "asked").read_text()))
    assert first < 1024 + 2048 < second
    assert [row["status"] for row in lab.table("raw")] == ["solved"]
    assert len(lab.records()) == 1

    lab.edition(name="Gallery, 2027")
    assert "an edition's name cannot hold ," in lab.command(*words, env=variables, status=2)
