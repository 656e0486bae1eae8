"""Editions on a real Slurm. Only the submit limit is a stand-in, since a real one needs Slurm's accounting."""

import contextlib
import os
import shutil
import signal
import time

from qbf_gallery.locations import ROOT
from tests.lab import HONEST, Lab, wait_until

# While the file `limit` exists, this refuses jobs in the words of a cluster whose submit limit is reached.
LIMITED_SBATCH = """\
#!/bin/sh
if [ -e {folder}/limit ]; then
    echo refused >> {folder}/refusals
    echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2
    echo "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy" >&2
    exit 1
fi
exec /usr/bin/sbatch "$@"
"""


def checkout(folder):
    """The files that `snakemake --profile slurm` looks for."""
    folder.mkdir()
    for name in ("Snakefile", "workflow", "profiles", "slurm"):
        (folder / name).symlink_to(ROOT / name)
    return Lab(folder)


def gated_edition(lab, real_tool):
    """One solver holds its run on one formula until the gate opens, so that a job is surely caught midway."""
    gate, held = lab.folder / "gate", lab.folder / "held"
    body = f"""
        if grep -q "^p cnf 24 " "$1"; then until [ -p {gate} ]; do hostname > {held}; sleep 0.2; done; fi
        exec {real_tool("depqbf")} "$1" """
    tools = {"waiting": lab.script("waiting.sh", body, sandbox=False)}
    sets = {"all": {"generate": ["EQ", "TRUEPARITY"], "sizes": "3..9"}}
    tracks = {"main": {"set": "all", "solvers": ["depqbf", "caqe", "waiting"]}}
    lab.edition(limits={"time": 800, "memory": "1G"}, tools=tools, sets=sets, tracks=tracks)

    def holding_node():
        """The node on which that run is under way, once it shows a sign of life."""
        held.unlink(missing_ok=True)
        return wait_until(lambda: held.exists() and held.read_text().strip(), 300)

    return gate, holding_node


@contextlib.contextmanager
def workflow(lab, slurm, log):
    variables = lab.environment(QBF_GALLERY_EDITION="edition.yaml", PATH=f"{lab.folder}/bin:{os.environ['PATH']}")
    words = ["--profile", "slurm", "--seconds-between-status-checks", "1"]
    with log.open("w") as file:
        options = {"before": slurm.inside(lab.folder), "env": variables, "stdout": file, "stderr": file}
        process = lab.start(*words, program="snakemake", **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text()[-6000:])


def answers(lab):
    return [(row["formula"], row["solver"], row["answer"], row["verdict"]) for row in lab.table()]


def test_an_edition_ends_by_itself_whatever_the_cluster_does(slurm, tmp_path, real_tool):
    lab = checkout(tmp_path / "cluster")
    gate, holding_node = gated_edition(lab, real_tool)
    lab.write("bin/sbatch", LIMITED_SBATCH.format(folder=lab.folder)).chmod(0o755)
    limit, refusals, first_log = lab.write("limit", ""), lab.write("refusals", ""), tmp_path / "first.log"

    def said(text):
        return wait_until(lambda: text in first_log.read_text(), 200)

    with workflow(lab, slurm, first_log):
        said("Slurm takes no job for now (sbatch: error: QOSMaxSubmitJobPerUserLimit")
        time.sleep(1)
        assert len(refusals.read_text().split()) <= 2, "it pauses between its tries"
        limit.unlink()

        node = holding_node()
        asked = slurm.ask("squeue", "--all", "--noheader", "--format=%m", f"--nodelist={node}")
        assert int(asked.removesuffix("M")) > 1024 + 250
        assert "running now" in lab.command("status", "edition.yaml")

        with slurm.controller_stopped():
            said("Slurm does not answer")

        slurm.ask("sbatch", "--partition=urgent", f"--nodelist={node}", "--output=/dev/null", "--wrap=true")
        said("was taken away (PREEMPTED), and is submitted again")

        slurm.kill_node(holding_node())
        said("was taken away (NODE_FAIL), and is submitted again")
        holding_node()
        assert "Error in rule" not in first_log.read_text(), "none of this is a job's failure"

    # The workflow has been killed, and its last job goes on.
    before, job = lab.records(), slurm.jobs()
    assert 0 < len(before) < 42
    with workflow(lab, slurm, tmp_path / "second.log") as second:
        wait_until(lambda: list(lab.results.glob("work/waves/*/wave*/awaited.log")), 200)
        assert job.items() <= slurm.jobs().items()
        os.mkfifo(gate)
        assert second.wait(300) == 0

    records = lab.records()
    assert all(record in records for record in before)
    assert len(records) == len({(record["tool"], record["input"]) for record in records}) == 42
    local = Lab(tmp_path / "local")
    local.folder.mkdir()
    for name in ("edition.yaml", "waiting.sh"):
        shutil.copy(lab.folder / name, local.folder)
    assert answers(lab) == answers(local.run())
    assert {verdict for *_, verdict in answers(lab)} == {"confirmed"}
    assert (lab.results / "report" / "index.html").exists()


def test_ctrl_c_cancels_every_job_and_a_wrong_partition_is_told_once(slurm, tmp_path, real_tool):
    lab = checkout(tmp_path / "cluster")
    _, holding_node = gated_edition(lab, real_tool)
    words = ["run", "--", "--profile", "slurm", "--default-resources", "runtime=100", "slurm_partition=nowhere"]
    printed = lab.command(*words, before=slurm.inside(lab.folder), status=1)
    assert printed.count("invalid partition specified: nowhere") == 1
    with workflow(lab, slurm, tmp_path / "log") as process:
        holding_node()
        os.killpg(process.pid, signal.SIGINT)
        process.wait(100)
    wait_until(lambda: not slurm.jobs())
    assert {record.get("status", "solved") for record in lab.records()} <= {"solved"}


def test_the_generic_profile_needs_only_a_command_for_submitting(slurm, lab):
    lab.formulas()
    lab.contest({"s": lab.script("s", HONEST)})
    profile = (ROOT / "workflow/profiles/cluster/config.yaml").read_text()
    own = next(line for line in profile.splitlines() if line.startswith("  submit:"))
    submit = "  submit: sbatch --output=/dev/null --mem={resources.mem_mb} --time={resources.runtime}"
    lab.write("cluster/config.yaml", profile.replace(own, submit).replace("qdel", "scancel"))
    words = ["--profile", "cluster", "--seconds-between-status-checks", "1", "--omit-from", "write_report"]
    lab.command("run", "--", *words, before=slurm.inside(lab.folder))
    assert lab.ranking("solved")["s"] == "4"
    assert slurm.ask("squeue", "--all", "--noheader", "--states=completed")
