import os

import pytest

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.store.store import Store
from tests.lab import HONEST, formula

SIX = ["depqbf", "caqe", "rareqs", "qute", "qfun", "nenofex"]


def test_the_six_solvers_agree_with_the_generators(lab):
    sets = {"all": {"generate": ["EQ", "KBKF", "TRUEPARITY"], "sizes": "3..4"}}
    lab.edition(sets=sets, tracks={"main": {"set": "all", "solvers": [*SIX, "caqe-bloqqer"]}}).run()
    assert [row["verdict"] for row in lab.table()] == ["confirmed"] * 42
    assert set(lab.ranking("sat").values()) == {"2"}
    assert set(lab.ranking("unsat").values()) == {"4"}
    assert "is finished" in lab.command("status")
    assert any(package.startswith("gcc_linux-64=") for package in lab.summary()["tools"]["depqbf"]["packages"])


def test_circuits_and_dqbf_with_conversion_made_once_and_charged(lab):
    sets = {"games": {"generate": "domino", "sizes": "3..5"}, "adders": {"generate": "adder", "sizes": 2}}
    tracks = {"main": {"set": "games", "solvers": ["qute", "qfun", "depqbf", "caqe"]}}
    lab.edition(sets=sets, tracks=tracks | {"dqbf": {"set": "adders", "solvers": ["z3", "cvc5"], "time": 60}}).run()
    assert {row["verdict"] for row in lab.table() + lab.table(track="dqbf")} == {"confirmed"}
    assert lab.summary()["tracks"]["main"]["converted"] == ["caqe", "depqbf"]
    records = {record["log"]: record for record in lab.records()}
    assert sum(record["status"] == "converted" for record in records.values()) == 3 + 1
    for row in lab.table():
        assert float(row["wall_s"]) == records[row["log"]]["wall_s"] + float(row["conversion_s"] or 0)
        assert bool(row["conversion_s"]) == (row["solver"] in ("depqbf", "caqe"))


def test_a_format_that_cannot_be_converted_is_refused(lab):
    lab.edition(sets={"all": {"generate": "adder", "sizes": 2}}).contest({"s": lab.script("s", HONEST)})
    with pytest.raises(InputError, match=r"tracks\.main: s takes qdimacs, and .* is dqdimacs"):
        lab.run()


def test_only_new_pairs_run(lab):
    lab.formulas()
    tools = {"a": lab.script("a", HONEST)}
    assert len(lab.contest(tools).run().records()) == 4
    assert len(lab.contest(tools | {"b": lab.script("b", HONEST)}).run().records()) == 8
    lab.write("formulas/family0/new", formula("new"))
    assert len(lab.run().records()) == 10
    lab.script("b", "exit 0")
    assert len(lab.run().records()) == 15
    assert lab.ranking("solved") == {"a": "5", "b": "0", "VBS": "5"}


def test_a_lower_limit_runs_nothing_and_a_higher_one_only_the_timeouts(lab):
    lab.formulas()
    tools = {"s": lab.script("s", f'grep -q "^c true 0" "$1" && sleep 2; {HONEST}')}
    assert lab.contest(tools, time=1.5).run().ranking("solved")["s"] == "3"
    assert lab.contest(tools, time=30).run().ranking("solved")["s"] == "4"
    assert len(lab.records()) == 5
    assert lab.contest(tools, time=1.9).run().ranking("solved")["s"] == "3"
    assert len(lab.records()) == 5


def test_repetitions_and_limit_sweeps_rank_by_the_mean(lab):
    lab.formulas(true=1, false=0)
    picky = lab.script("picky", f'[ "$2" = 100 ] && exit 0; {HONEST}') | {"command": "./picky {input} {memory}"}
    lab.contest(
        {"picky": picky, "s": lab.script("s", HONEST)}, repetitions=2, limits=[{"memory": "100M"}, {"memory": "1G"}]
    )
    assert len(lab.run().table()) == len(lab.records()) == 8
    assert lab.ranking("solved") == {"s": "1", "picky": "0.5", "VBS": "1"}


def test_a_ladder_stops_at_the_first_unsolved_size_and_goes_on_once_that_is_solved(lab):
    for size in (8, 9, 10, 11):
        for family in "ab":
            lab.write(f"formulas/{family}/{family}_{size}.qdimacs.txt", formula(f"{family}{size}"))
    tools = {"s": lab.script("s", f'grep -q "^c true a9" "$1" && sleep 2; {HONEST}')}
    lab.contest(tools, kind="crafted", time=1.5).run()
    assert [row["status"] for row in lab.table()] == ["solved", "timeout", "skipped", "skipped"] + ["solved"] * 4
    assert len(lab.records()) == 6
    assert lab.contest(tools, kind="crafted", time=30).run().ranking("solved")["s"] == "8"
    assert len(lab.records()) == 9


def test_tracks_that_share_runs_make_them_once(lab):
    lab.formulas()
    track = {"set": "all", "solvers": ["s"]}
    tracks = {"main": track, "short": track | {"time": 10}, "ladder": track | {"kind": "crafted"}}
    lab.edition(tools={"s": lab.script("s", HONEST)}, tracks=tracks).run(more=["--cores", "2"])
    assert len(lab.records()) == 4


def test_stages_share_one_limit(lab):
    lab.formulas(true=1, false=1)
    tools = {
        "slow": lab.script("slow", "sleep 60"),
        "honest": lab.script("honest", HONEST),
        "crash": lab.script(
            "crash", 'grep -q ^c "$1" || exit 10; echo "p cnf 2 9" > "$2"; exit 1', role="preprocessor"
        ),
        "flip": lab.script("flip", 'sed s/true/false/ "$1" > "$2"', role="preprocessor"),
        "fallback": {"stages": [{"tool": "slow", "share": 0.02}, "honest"]},
        "after-crash": {"stages": ["crash", "honest"]},
        "after-flip": {"stages": ["crash", "flip", "honest"], "competing": False},
    }
    lab.edition(tools=tools, tracks={"main": {"set": "all", "solvers": list(tools)[-3:]}}).run()
    rows = {row["solver"]: row for row in lab.table() if "f0" in row["formula"]}
    assert {name: row["answer"] for name, row in rows.items()} == {
        "fallback": "sat",
        "after-crash": "sat",
        "after-flip": "unsat",
    }
    assert 0.4 <= float(rows["fallback"]["wall_s"]) < 20
    assert lab.ranking()["after-flip"] == ""


def test_a_rerun_changes_one_track_and_a_wrong_answer_stands(lab):
    lab.formulas()
    moody = lab.script("moody", f"[ -p {lab.folder}/.sober ] || exit 20; {HONEST}", sandbox=False)
    lab.edition(rulings=[{"formula": "f0", "answer": "sat", "reason": "by hand"}])
    track = {"set": "all", "solvers": ["moody", "s"]}
    lab.edition(tools={"moody": moody, "s": lab.script("s", HONEST)}, tracks={"main": track, "other": track})
    before = lab.run().table(track="other")
    os.mkfifo(lab.folder / ".sober")  # Unlike a file, a pipe makes no new build.
    lab.command("rerun", "edition.yaml", "--track", "main", "--solver", "moody")
    assert len(lab.records()) == 12
    assert [row["log"] for row in lab.table(track="other")] == [row["log"] for row in before]
    changed = [now["solver"] for now, then in zip(lab.table(), before, strict=True) if now["log"] != then["log"]]
    assert changed == ["moody"] * 2
    # On the two true formulas its first answers stay: one contradicts the ruling, and the other its own later answer.
    assert [row["evidence"] for row in lab.table() if row["verdict"] == "wrong"] == ["ruling", "cross-examination"]
    assert lab.ranking("disqualified")["moody"] == "True"
    assert [rerun["solver"] for rerun in lab.summary()["tracks"]["main"]["reruns"]] == ["moody"]


def test_until_a_rerun_is_finished_the_earlier_measurement_stands(lab):
    lab.formulas()
    track = {"set": "all", "solvers": ["s"]}
    before = lab.edition(tools={"s": lab.script("s", HONEST)}, tracks={"main": track, "other": track}).run().table()
    Store(lab.results / "store").add_rerun(track="main", solver="")
    assert lab.run(["other"]).table() == before
    assert lab.run().table() != before


def test_results_of_an_earlier_build_are_never_shown(lab):
    lab.formulas()
    tools = {"a": lab.script("a", HONEST), "b": lab.script("b", HONEST)}
    lab.edition(tools=tools, tracks={name: {"set": "all", "solvers": [name]} for name in tools}).run()
    lab.script("b", "exit 0")
    assert lab.run(["a"]).summary()["unfinished"] == ["b"]
    assert not (lab.results / "tracks" / "b").exists()


def test_an_executable_that_changes_during_a_run_records_nothing(lab):
    lab.formulas()
    lab.contest({"s": lab.script("s", 'grep -q "^c true" "$1" && echo "# new" >> "$0"; exit 10', sandbox=False)})
    lab.write("formulas/family0/f2.qdimacs", formula(2))
    lab.write("formulas/family1/f3.qdimacs", formula(3))
    with pytest.raises(GalleryError, match="changed while the edition ran"):
        lab.run()
    assert lab.records() == []


def test_a_file_that_a_tool_writes_is_no_part_of_it(lab):
    lab.formulas()
    lab.write("history.txt", "")
    lab.contest({"s": lab.script("s", f'LOG="$(dirname "$0")/history.txt"; echo called >> "$LOG"; {HONEST}')})
    assert len(lab.run().run().records()) == 4


def test_another_cpu_model_stops_a_batch_unless_that_is_allowed(lab):
    lab.formulas()
    lab.write("results/test/store/hardware.json", '{"cpu_model": "Z80"}')
    with pytest.raises(GalleryError, match="measured on 'Z80'"):
        lab.contest({"s": lab.script("s", HONEST)}).run()
    assert len(lab.edition(mixed_hardware=True).run().records()) == 4


@pytest.mark.parametrize("change", [{"memory": "2G"}, {"time": 0.2}])
def test_other_limits_do_not_wash_a_wrong_answer_away(lab, change):
    lab.write("formulas/f", formula(1))
    moody = lab.script("moody", f'[ "$2" = 1024 ] && sleep 0.3 && exit 20; {HONEST}') | {
        "command": "./moody {input} {memory}"
    }
    tools = {"moody": moody, "s": lab.script("s", HONEST)}
    lab.edition(rulings=[{"formula": "f", "answer": "sat", "reason": "by hand"}])
    for keys in ({}, change):
        assert lab.contest(tools, **keys).run().ranking("disqualified")["moody"] == "True"


def test_a_wrapper_that_fails_on_one_formula_does_not_hold_up_the_others(lab):
    lab.formulas(10, 10)
    lab.contest({"s": lab.script("s", f'grep -q "^c true 0$" "$1" && exec ./gone; {HONEST}')}).run()
    assert lab.ranking("solved")["s"] == "19"
    assert "could not start a program" in lab.by("formula", "cause")["family0/f0.qdimacs"]
