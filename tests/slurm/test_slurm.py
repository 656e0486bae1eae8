import os
import shutil
import signal

from qbf_gallery.locations import ROOT
from tests.lab import Lab, processes_with, wait_until


def checkout(folder):
    """The files that `snakemake --profile slurm` looks for, with the demo replaced."""
    folder.mkdir()
    for name in ("Snakefile", "workflow", "profiles", "slurm"):
        (folder / name).symlink_to(ROOT / name)
    return Lab(folder)


def test_an_edition_survives_a_cancelled_job_and_a_killed_controller(slurm, tmp_path, real_tool):
    lab = checkout(tmp_path / "cluster")
    gate = tmp_path / "gate"
    # It holds the runs on one formula until the gate opens, so that jobs are surely caught midway.
    waiting = lab.script(
        "waiting.sh",
        f"""if grep -q "^p cnf 24 " "$1"; then until [ -p {gate} ]; do touch {tmp_path}/held; sleep 0.1; done; fi
        exec {real_tool("depqbf")} "$1" """,
        sandbox=False,
    )
    sets = {"all": {"generate": ["EQ", "TRUEPARITY"], "sizes": "3..9"}}
    tracks = {"main": {"set": "all", "solvers": ["depqbf", "caqe", "waiting"]}}
    lab.edition(limits={"time": 300, "memory": "1G"}, tools={"waiting": waiting}, sets=sets, tracks=tracks)
    words = ["--profile", "slurm"]
    options = {"program": "snakemake", "before": slurm.inside(lab.folder)}
    options["env"] = lab.environment(QBF_GALLERY_EDITION="edition.yaml")

    def only_the_held_job():
        jobs = slurm.ask("squeue", "--noheader", "--format=%i").split()
        return (tmp_path / "held").exists() and len(jobs) == 1 and jobs[0]

    with (tmp_path / "first.log").open("w") as log:
        first = lab.start(*words, **options, stdout=log, stderr=log)
    try:
        job = wait_until(only_the_held_job, 300)
        asked = slurm.ask("squeue", "--noheader", "--format=%m %l", "--job", job).split()
        assert int(asked[0].removesuffix("M")) > 1024 + 250
        assert "running now" in lab.command("status", "edition.yaml")
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
        print((tmp_path / "first.log").read_text())
    slurm.ask("scancel", job)
    wait_until(lambda: not slurm.ask("squeue", "--noheader") and not processes_with(str(lab.folder / "waiting.sh")))
    before = lab.records()
    assert 0 < len(before) < 42

    os.mkfifo(gate)
    lab.command(*words, **options)
    records = lab.records()
    assert all(record in records for record in before)
    assert len(records) == len({(record["tool"], record["input"]) for record in records}) == 42

    local = Lab(tmp_path / "local")
    local.folder.mkdir()
    for name in ("edition.yaml", "waiting.sh"):
        shutil.copy(lab.folder / name, local.folder)
    local.run()
    answers = [[(r["formula"], r["solver"], r["answer"], r["verdict"]) for r in own.table()] for own in (lab, local)]
    assert answers[0] == answers[1]
    assert {verdict for *_, verdict in answers[0]} == {"confirmed"}
    assert (lab.results / "report" / "index.html").exists()
