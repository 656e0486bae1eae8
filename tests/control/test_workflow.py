import re
import shutil

from qbf_gallery.formulas.writing import to_bytes
from tests.certificates.support import crafted, too_wide
from tests.control.test_snakemake import snakemake
from tests.lab import HONEST, formula


def two_tracks(lab):
    lab.formulas()
    tools = {"no": lab.script("no", HONEST), "=1+1 <b>": lab.script("other", HONEST)}
    sets = {"2013": {"path": "formulas"}, "é 'x' $(id)": {"path": "formulas", "filter": {"family": "family0"}}}
    tracks = {"main": {"set": "2013", "solvers": ["no"]}, "it's 2": {"set": "é 'x' $(id)", "solvers": list(tools)}}
    return lab.edition(tools=tools, sets=sets, tracks=tracks)


def test_plain_snakemake_runs_one_track_then_the_rest_and_never_a_run_twice(lab):
    two_tracks(lab)
    bare = lab.environment(PATH="/usr/bin:/bin", QBF_GALLERY_CACHE=str(lab.folder / "cache"))
    assert "Track it's 2" in snakemake(lab, "it's 2", env=bare)
    assert (len(lab.records()), lab.summary()["unfinished"]) == (4, ["main"])
    assert not list((lab.folder / "cache").glob("conda*"))
    printed = lab.command("run", "edition.yaml", "-n")
    assert re.search(r"track main +2 +2 +0\.01", printed)
    assert re.search(r"1  no +4 +2 +2 +4", lab.command("run", "edition.yaml"))
    assert "Nothing to be done" in snakemake(lab)
    records, table = lab.records(), lab.table()
    snakemake(lab, "--delete-all-output")
    snakemake(lab, "--forceall")
    assert (lab.records(), lab.table()) == (records, table)
    assert (lab.results / "report" / "index.html").exists()
    assert lab.command("log", table[0]["log"]) == "$ no formula.qdimacs\n[sat]\n"
    assert "is finished" in lab.command("status", "edition.yaml")


def test_a_moved_folder_with_a_read_only_home_and_an_active_conda_loses_nothing(lab, tmp_path_factory):
    records = two_tracks(lab).run().records()
    moved = type(lab)(tmp_path_factory.mktemp("moved") / "a “new” place")
    shutil.move(lab.folder, moved.folder)
    (moved.results / "tracks" / "main" / "runs.csv").unlink()
    variables = {"HOME": "/proc/nowhere", "CONDA_PREFIX": "/nowhere", "CONDA_SHLVL": "1", "QBF_GALLERY_CACHE": ""}
    moved.command("run", "edition.yaml", env=lab.environment(**variables, XDG_CACHE_HOME=""))
    assert moved.records() == records
    assert len(moved.table()) == 4


def test_an_edited_formula_is_run_again_and_a_deleted_copy_is_restored(lab):
    two_tracks(lab).run()
    lab.write("formulas/family1/f1.qdimacs", formula("edited", true=False))
    shutil.rmtree(lab.results / "store" / "objects")
    lab.command("run", "edition.yaml", "--track", "main")
    assert lab.ranking("unsat")["no"] == "3"
    assert len(lab.records()) == 7


def test_a_dry_run_says_when_the_wall_time_forces_many_jobs(lab):
    lab.edition(sets={"all": {"generate": "EQ", "sizes": "2..30"}}, limits={"time": "20 h"})
    lab.contest({"s": lab.script("s", HONEST)}, repetitions=40)
    printed = lab.command("run", "edition.yaml", "-n", "--", "--profile", "slurm")
    assert "1,160 jobs. The wall-time limit of 1440 minutes forces more" in printed
    assert not lab.results.exists()


def test_plain_snakemake_names_a_mistake(lab):
    lab.formulas()
    lab.edition(tracks={"main": {"set": "all", "solvers": ["depqfb"]}})
    assert "did you mean 'depqbf'" in snakemake(lab, status=2)


def test_plain_snakemake_takes_bare_names_and_a_limit_above_the_machines_memory(lab):
    lab.formulas()
    lab.script("s", HONEST)
    lines = ["name: test", "limits: {memory: 4T}", "tools: {no: {command: './s {input}'}, on: {from: no}}"]
    lines += ["sets: {2013: {path: formulas}, b: {from: 2013}}", "tracks: {2023: {set: b, solvers: [no, on]}}"]
    lab.write("edition.yaml", "\n".join(lines))
    snakemake(lab, "2023")
    assert lab.ranking("solved", "2023") == {"no": "4", "on": "4", "VBS": "4"}


def test_without_conda_disputes_use_the_tools_on_path(lab, real_tool):
    lab.write("formulas/wide", b"c false\n" + to_bytes(too_wide(crafted("KBKF", 2))))
    variables = lab.environment(PATH=f"{lab.folder}/bin:/usr/bin:/bin", QBF_GALLERY_CACHE=str(lab.folder / "cache"))
    lab.edition(disputes={"time": 60}).contest({"s": lab.script("s", HONEST), "liar": lab.script("liar", "exit 10")})
    if not shutil.which("depqbf", path=variables["PATH"]):
        assert "1 formula in dispute" in lab.command("run", "edition.yaml", env=variables)
        assert "depqbf, qute. Put them on PATH" in lab.summary()["discrepancies"][0]["advice"]
    lab.write("bin/depqbf", real_tool("depqbf").read_bytes()).chmod(0o755)
    assert "1 formula with a wrong answer" in lab.command("run", "edition.yaml", env=variables)
    assert not (lab.folder / "cache" / "conda").exists()


def test_tools_check(lab, real_tool):
    lab.formulas()
    misuse = {"command": f"{real_tool('z3')} -dimacs {{input}}", "lines": {"sat": "s SATISFIABLE", "unsat": "s UNSAT"}}
    lab.edition(tools={"z3-dimacs": misuse})
    assert "FAIL  qdimacs, false" in lab.command("tools", "check", "z3-dimacs", status=1)
    assert "$ depqbf formula.qdimacs" in lab.command("tools", "check", "depqbf")
    assert "cvc5 passed" in lab.command("tools", "check", "cvc5")
    assert "FAIL  qcir, complementary inputs" in lab.command("tools", "check", "qute", status=1)
    assert re.search(r"pedant +solver +dqdimacs, qdimacs +untried +missing: https", lab.command("tools"))


def test_conda_is_installed_for_a_users_own_environment_beside_an_active_one(lab):
    lab.formulas()
    lab.write("env.yaml", "channels: [conda-forge]\ndependencies: [tzdata]\n")
    hook = '"$CONDA_PREFIX/etc/conda/activate.d"'
    lab.write(
        "env.post-deploy.sh",
        f"""#!/bin/bash\nmkdir -p {hook}; echo 'export ZONES="$CONDA_PREFIX/share/zoneinfo"' > {hook}/z.sh\n""",
    )
    lab.contest({"s": lab.script("s", f'test -f "$ZONES/UTC" || exit 1; {HONEST}', environment="env.yaml")})
    variables = {"CONDA_PREFIX": "/nowhere", "CONDA_SHLVL": "1", "QBF_GALLERY_CACHE": str(lab.folder / "cache")}
    assert "Installing conda" in lab.command("run", "edition.yaml", env=lab.environment(**variables))
    assert lab.ranking("solved")["s"] == "4"
    assert lab.summary()["tools"]["s"]["packages"][0].startswith("tzdata=")


def test_a_dry_run_into_a_closed_pipe_prints_no_error(lab):
    process = two_tracks(lab).start("run", "-n")
    process.stdout.close()
    assert process.stderr.read() == ""
    process.wait()
