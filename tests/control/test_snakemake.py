"""What Snakemake's users type."""

import json
import os
import re
import shutil
import time

import yaml

from qbf_gallery.edition.references import RULES
from qbf_gallery.locations import ROOT
from tests.lab import HONEST, formula


def snakemake(lab, *words, **options):
    words = [*words, "--snakefile", ROOT / "Snakefile", "--cores", "2", "--configfile", "edition.yaml"]
    return lab.command(*words, program="snakemake", **options)


def jobs(printed):
    """The number of jobs of each rule in the first table that Snakemake prints."""
    table = printed.partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", table)}


def two_tracks(lab):
    lab.formulas()
    tools = {"a": lab.script("a", HONEST), "b": lab.script("b", f"true; {HONEST}")}
    tracks = {"main": {"set": "all", "solvers": ["a"]}, "second": {"set": "all", "solvers": ["a", "b"]}}
    return lab.edition(tools=tools, tracks=tracks)


def test_the_graphs_and_a_dry_run_show_the_jobs_that_will_run_and_no_others(lab):
    two_tracks(lab)
    expected = {"read_set": 1, "try_tool": 2, "filter_formulas": 1, "plan_runs": 3, "solve_formulas": 2}
    expected |= {"finish_waves": 3, "settle_disputes": 1, "judge": 1, "list_formulas": 1, "rank_track": 2}
    expected |= {"collect_tables": 1, "write_report": 1, "all": 1}
    assert jobs(snakemake(lab, "--dry-run")) == expected
    assert set(re.findall(r'label = "(\w+)', snakemake(lab, "--rulegraph"))) == set(expected)
    assert len(re.findall(r'label = "', snakemake(lab, "--dag"))) == sum(expected.values())
    assert not lab.results.exists()


def test_no_track_can_have_the_name_of_a_rule(lab):
    printed = snakemake(two_tracks(lab), "--list-rules")
    assert set(re.findall(r"(?m)^([a-z_]+)(?: \(|$)", printed)) == {*RULES, "main", "second"}


def test_a_ranking_is_a_target_that_needs_only_its_own_track(lab):
    two_tracks(lab)
    (lab.folder / "b").unlink()
    snakemake(lab, "results/test/tracks/main/ranking.csv")
    assert lab.ranking("solved") == {"a": "4", "VBS": "4"}
    assert len(lab.records()) == 4
    assert not (lab.results / "report").exists()
    assert "Nothing to be done" in snakemake(lab, "results/test/tracks/main/ranking.csv")


def test_all_that_is_missing_is_listed_at_once(lab):
    two_tracks(lab)
    tracks = lab.values["tracks"] | {"third": {"set": "later", "solvers": ["dqbdd"]}}
    lab.edition(sets={"all": {"path": "formulas"}, "later": {"path": "nowhere"}}, tracks=tracks)
    (lab.folder / "b").unlink()
    for words, status in ((["run", "-n"], 0), (["status"], 0), (["run"], 2)):
        printed = lab.command(*words, status=status)
        assert all(text in printed for text in ("tool b: there is no file", "tool dqbdd", "sets.later.path"))
        assert status or re.search(r"track second +0 +8 ", printed)
    assert lab.run(tracks=["main"]).summary()["unfinished"] == ["second", "third"]


def test_until_stops_after_a_stage_and_forcerun_repeats_no_run(lab):
    two_tracks(lab)
    snakemake(lab, "--until", "solve_formulas")
    assert [row["status"] for row in lab.table("raw", "second")] == ["solved"] * 8
    assert not (lab.results / "summary.json").exists()
    records = lab.records()
    assert len(records) == 8, "the tracks share the runs of `a`"
    assert "solve_formulas" not in jobs(snakemake(lab, "--dry-run"))
    forced = jobs(snakemake(lab, "--forcerun", "solve_formulas", "--omit-from", "write_report"))
    assert (forced["solve_formulas"], forced["rank_track"]) == (2, 2)
    assert lab.records() == records


def test_summary_and_report_know_a_finished_edition(lab):
    two_tracks(lab).run(report=True)
    rows = [line.split("\t") for line in snakemake(lab, "--summary").splitlines() if line.startswith("results/")]
    assert {"results/test/tracks/main/runs.csv", "results/test/sets/all/formulas.csv"} <= {row[0] for row in rows}
    assert {tuple(row[-2:]) for row in rows} == {("ok", "no update")}
    printed = snakemake(lab, "--report", "jobs.zip")
    assert "Report created" in printed
    assert "Missing metadata" not in printed


def test_touch_works_and_hides_no_missing_run(lab):
    two_tracks(lab).run(report=True)
    lab.write("formulas/family0/new.qdimacs", formula("new"))
    assert "does not hide" in snakemake(lab, "--touch")
    assert lab.run().ranking("solved")["a"] == "5"


def test_a_change_reaches_only_the_jobs_that_it_concerns(lab):
    two_tracks(lab).run()
    os.utime(lab.write("b", f"#!/bin/sh\n: other\n{HONEST}\n"), (1000, 1000))
    shutil.rmtree(lab.folder / ".snakemake")
    planned = jobs(snakemake(lab, "--dry-run"))
    assert (planned["try_tool"], planned["solve_formulas"], planned["rank_track"]) == (1, 1, 2)
    assert "read_set" not in planned


def test_published_files_follow_the_code_that_makes_them(lab):
    two_tracks(lab).run(report=True)
    changed = lab.folder / "checkout"
    shutil.copytree(ROOT / "workflow", changed / "workflow", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("resources", "envs", "config"):
        (changed / name).symlink_to(ROOT / name)
    scoring = changed / "workflow/qbf_gallery/analysis/ranking.py"
    scoring.write_text(scoring.read_text() + '\nCOLUMNS.remove("par10")\n')
    os.utime(scoring, (1000, 1000))
    variables = lab.environment(PYTHONPATH=str(changed / "workflow"))
    assert "run it first" in lab.command("archive", "-o", "a.tar.zst", env=variables, status=1)
    records = lab.records()
    lab.command("run", "--", "--omit-from", "write_report", env=variables)
    assert "par10" not in lab.table("ranking")[0]
    assert lab.records() == records


def test_config_overrides_keys_and_its_mistakes_are_named(lab):
    two_tracks(lab)
    snakemake(lab, "main", "--omit-from", "write_report", "--config", "name=other", "limits={time: 7}")
    lab.results = lab.results.with_name("other")
    assert {(row["time_limit"], row["memory_limit_mib"]) for row in lab.table()} == {("7", "1024")}
    assert "--config: sead: unknown key; did you mean 'seed'?" in snakemake(lab, "--config", "sead=2", status=2)


def test_the_workflow_is_a_module(lab):
    two_tracks(lab)
    lab.path.unlink()
    lab.write("own.yaml", yaml.safe_dump({"evaluation": lab.values, "unrelated": 1}))
    lab.write(
        "Snakefile",
        f"""
configfile: "own.yaml"

module gallery:
    snakefile: {json.dumps(str(ROOT / "workflow" / "Snakefile"))}
    config: config["evaluation"]

use rule * from gallery as g_*

rule winner:
    default_target: True
    input: "results/test/tracks/second/ranking.csv"
    output: "lines.txt"
    shell: "wc -l < {{input}} > {{output}}"
""",
    )
    assert jobs(lab.command("--cores", "2", program="snakemake"))["g_solve_formulas"] == 2
    assert (lab.folder / "lines.txt").read_text() == "4\n"
    assert len(lab.records()) == 8
    assert "Nothing to be done" in lab.command("--cores", "2", program="snakemake")


def test_snakemake_creates_environments_where_it_is_told_and_runs_use_them(lab):
    lab.formulas(1, 1)
    lab.write("env.yaml", "channels: [conda-forge]\ndependencies: [tzdata]\n")
    # The catalogue's recipes need this variable too.
    lab.write("env.post-deploy.sh", '#!/bin/bash\nset -eu\necho "$QBF_GALLERY_PYTHON" >> "$CONDA_PREFIX/built"\n')
    body = f'test -f "$CONDA_PREFIX/built" || exit 1; {HONEST}'
    lab.contest({"s": lab.script("s", body, environment="env.yaml")})
    snakemake(lab, "--sdm", "conda", "--conda-prefix", "elsewhere", "--conda-create-envs-only")
    (built,) = lab.folder.glob("elsewhere/*/built")
    assert not lab.results.exists()
    snakemake(lab, "--sdm", "conda", "--conda-prefix", "elsewhere", "--omit-from", "write_report")
    assert lab.ranking("solved")["s"] == "2"
    assert len(built.read_text().splitlines()) == 1


def test_results_from_a_machine_whose_clock_is_ahead_still_follow_the_edition(lab):
    two_tracks(lab).run()
    for path in lab.results.rglob("*"):
        if "store" not in path.parts:
            os.utime(path, (time.time() + 3600,) * 2)
    lab.write("formulas/family0/new.qdimacs", formula("new"))
    assert lab.run().ranking("solved")["a"] == "5"


def test_one_tracks_target_leaves_no_outdated_ranking_of_another(lab):
    two_tracks(lab).run()
    lab.edition(tracks=lab.values["tracks"] | {"main": {"set": "all", "solvers": ["b"]}})
    target = "results/test/tracks/main/ranking.csv"
    lab.run(more=[target])
    assert not (lab.results / "tracks/second/ranking.csv").exists()

    lab.write("formulas/family0/new.qdimacs", formula("new"))
    lab.run(more=[target, "--forcerun", "results/test/tracks/second/ranking.csv"])
    assert lab.ranking("solved", "second")["a"] == "5", "what is forced is a target too"


def test_the_readme_has_the_demos_rule_graph(lab):
    graph = lab.command("--snakefile", ROOT / "Snakefile", "--rulegraph", program="snakemake")
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(rules[tail], rules[head]) for tail, head in re.findall(r"(\d+) -> (\d+)", graph)}
    lines = re.findall(r"(?m)^  (\w+) --> (.*)$", (ROOT / "README.md").read_text())
    assert {(tail, head) for tail, heads in lines for head in heads.split(" & ")} == edges
