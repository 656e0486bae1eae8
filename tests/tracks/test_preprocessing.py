import os

import pytest

from qbf_gallery.sets.members import published_members
from qbf_gallery.store.store import Store
from tests.lab import HONEST, TRUE, formula
from tests.tracks import plain_loop

BLOQQERS = {"A": "bloqqer-no-exp", "B": "bloqqer", "C": "bloqqer-no-exp-ve", "D": "bloqqer-basic"}
BASIC = ["--no-exp", "--no-ve", "--no-bce", "--no-ble", "--no-cce", "--no-hbce"]
OPTIONS = {"A": BASIC[:1], "B": [], "C": BASIC[:2], "D": BASIC}
# It adds a clause over a new variable, so it never reaches a fixpoint and keeps the value.
GROW = """awk '/^p/ {n = $3 + 1; print "p cnf", n, $4 + 1; next}
    /^e/ {$NF = n " 0"} {print} END {print n, 0}' "$1" > "$2" """
FLIP = """sed 's/^c true/c false/; s/^a 1 0/e 1 0/; s/^e 2/a 2/; s/^p cnf 2 2/p cnf 2 3/; $a1 2 0' "$1" > "$2" """


def chains(lab, bodies, orders, rounds=3, **keys):
    tools = {letter: lab.script(letter, body, role="preprocessor") for letter, body in bodies.items()}
    track = {"kind": "preprocessing", "set": "all", "tools": {letter: letter for letter in tools}, "orders": orders}
    lab.edition(tools=tools, tracks={"main": track | {"rounds": rounds, **keys}}).run()
    return {row["order"]: (row["outcome"], row["answer"], row["rounds"]) for row in lab.table("chains")}


def test_chains_equal_the_plain_loop_with_far_fewer_calls(lab, real_tool):
    sets = {"all": {"generate": ["EQ", "KBKF", "CR", "TRUEKBKF"], "sizes": "4,12"}}
    track = {"kind": "preprocessing", "set": "all", "tools": BLOQQERS, "permutations": "ACD", "rounds": 3}
    lab.edition(sets=sets, tracks={"main": track | {"orders": ["AABBCCDD", "D"]}}).run()
    commands = {letter: [real_tool("bloqqer"), "--ignore", *words] for letter, words in OPTIONS.items()}
    texts = {name: data.decode() for name, data, _ in published_members(lab.results / "sets" / "all")}
    rows = lab.table("chains")
    assert len(rows) == 8 * 8
    for row in rows:
        expected = plain_loop.chain(commands, row["order"], texts[row["formula"]], 3, 60, lab.folder)
        assert (row["outcome"], row["answer"], int(row["rounds"])) == expected
        assert row["verdict"] == ("confirmed" if row["answer"] else "")
    assert {row["outcome"] for row in rows} >= {"solved", "fixpoint"}
    assert len({(r["tool"], r["input"]) for r in lab.records()}) == len(lab.records()) < len(lab.table("calls")) * 0.7
    calls = [call for call in lab.table("calls") if (call["formula"], call["order"]) == (row["formula"], row["order"])]
    assert float(row["wall_s"]) == pytest.approx(sum(float(call["wall_s"]) for call in calls))


def test_a_call_that_fails_passes_its_input_on(lab):
    lab.write("formulas/f", formula(1))
    bodies = {
        "T": 'grep -q "^c true" "$1" && sleep 60',
        "C": 'echo "p cnf 0 0" > "$2"; kill -SEGV $$',
        "M": "exit 0",
        "H": 'head -n -1 "$1" > "$2"',
        "I": 'head -c -3 "$1" > "$2"',
        "E": 'head -n 4 "$1" > "$2"',
        "G": 'echo nonsense > "$2"',
        "S": f'[ $(wc -l < "$1") = 6 ] || exit 1; {HONEST}',
    }
    # A tool that failed on the formulas of its trial too would stop the edition.
    bodies = {letter: f'grep -q "^c true" "$1" || exit 10; {body}' for letter, body in bodies.items()}
    found = chains(lab, bodies, [*"TCMHIEG", "TCMHIEGS"], time=1)
    assert found == {**dict.fromkeys("TCMHIEG", ("fixpoint", "", "1")), "TCMHIEGS": ("solved", "sat", "1")}
    assert [row["status"] for row in lab.table("calls")[:7]] == ["timeout"] + ["error"] * 6


def test_how_a_chain_ends(lab):
    lab.write("formulas/f", TRUE)
    bodies = {
        "S": '(head -n 3 "$1"; tail -n 2 "$1" | tac) > "$2"',
        "A": """sed 's/^p cnf 2 2/p cnf 2 3/; $a1 2 0' "$1" > "$2" """,
        "U": """sed 's/^p cnf 2 3/p cnf 2 2/; /^1 2 0/d' "$1" > "$2" """,
        "G": GROW,
        "E": 'echo "p cnf 0 0" > "$2"',
    }
    assert chains(lab, bodies, ["S", "AU", "G", "GE"]) == {
        "S": ("fixpoint", "", "1"),
        "AU": ("fixpoint", "", "1"),
        "G": ("open", "", "3"),
        "GE": ("solved", "sat", "1"),
    }


def test_dqdimacs_through_standard_output(lab):
    lab.write("formulas/f.dqdimacs", "p cnf 2 2\na 1 0\nd 2 0\n1 -2 0\n-1 2 0\n")
    body = """grep -q '^p cnf 3' "$1" && printf 'p cnf 0 1\\n0\\n' ||
        sed 's/^p cnf 2 2/p cnf 3 3/; /^d/ae 3 0\n$a3 0' "$1" """
    tool = lab.script("pre", body) | {"role": "preprocessor", "formats": "dqdimacs"}
    track = {"kind": "preprocessing", "set": "all", "tools": {"A": "pre"}, "orders": "A", "rounds": 6}
    (row,) = lab.edition(tools={"pre": tool}, tracks={"main": track}).run().table("chains")
    assert (row["outcome"], row["answer"], row["rounds"]) == ("solved", "unsat", "2")


def flipped(lab, **disputes):
    lab.write("formulas/f", formula(1))
    tools = {
        "grow": lab.script("grow", GROW, role="preprocessor"),
        "flip": lab.script("flip", FLIP, role="preprocessor"),
    }
    step = {"tools": {"F": "flip", "G": "grow"}, "order": "FG"}
    sets = {"all": {"path": "formulas"}, "after": {"from": "all", "preprocess": step}}
    tracks = {"main": {"set": "after", "solvers": ["depqbf"]}, "before": {"set": "all", "solvers": ["depqbf"]}}
    return lab.edition(tools=tools, sets=sets, tracks=tracks, disputes=disputes).run(report=True)


def test_a_flipped_value_is_traced_to_its_call_and_the_solver_is_not_blamed(lab):
    (row,) = flipped(lab, time=60).table()
    assert (row["answer"], row["verdict"], row["broken"]) == ("unsat", "confirmed", "True")
    assert [call["tool"] for call in lab.summary()["broken_calls"]] == ["flip"]
    assert lab.ranking()["depqbf"] == lab.ranking(track="before")["depqbf"] == "1"


def test_without_evidence_a_flipped_value_is_disputed(lab):
    flipped(lab, formulas=0)
    assert [row["verdict"] for row in lab.table() + lab.table(track="before")] == ["disputed"] * 2


def test_what_the_chain_solved_stays_visible(lab):
    lab.formulas()
    half = lab.script("half", 'grep -q "^c true" "$1" && exit 10; cp "$1" "$2"', role="preprocessor")
    sets = {"all": {"path": "formulas"}, "left": {"from": "all", "preprocess": {"tools": {"A": "half"}, "order": "AA"}}}
    tools = {"half": half, "s": lab.script("s", HONEST)}
    lab.edition(tools=tools, sets=sets, tracks={"main": {"set": "left", "solvers": ["s"]}}).run()
    assert [row["answer"] for row in lab.table("preprocessed") + lab.table()] == ["sat", "sat", "unsat", "unsat"]


def test_one_preprocessors_failure_removes_the_formula_for_all(lab):
    lab.formulas()
    tools = {
        "fails": lab.script("fails", 'grep -q "^c true 0" "$1" && exit 1; cp "$1" "$2"', role="preprocessor"),
        "solves": lab.script("solves", f'cp "$1" "$2"; {HONEST}', role="preprocessor"),
        "weak": lab.script("weak", 'grep -q "^c true" "$1" && exit 10; exit 0'),
    }
    track = {"kind": "preprocessor", "set": "all", "solvers": ["weak"], "preprocessors": ["fails", "solves"]}
    lab.edition(tools=tools, tracks={"main": track}).run()
    assert lab.ranking("solved") == {"weak after solves": "3", "weak": "1", "weak after fails": "1", "VBS": "3"}
    assert {row["formula"] for row in lab.table("calls") if row["removed"] == "True"} == {"family0/f0.qdimacs"}


@pytest.mark.parametrize("noise", ["", '; sed -i "1ic $$" "$2"'])
def test_pruned_formulas_come_back_when_a_chain_goes_on(lab, noise):
    lab.write("formulas/f", TRUE)
    chains(lab, {"G": GROW + noise}, ["G"], rounds=3)
    assert "Deleted 3 " in lab.command("prune", "edition.yaml")
    assert len(lab.run().records()) == 3
    assert chains(lab, {"G": GROW + noise}, ["G"], rounds=4) == {"G": ("open", "", "4")}
    assert [row["clauses"] for row in lab.table("calls")] == list("3456")


def test_a_wrong_solver_is_out_with_and_without_preprocessors_and_costs_others_nothing(lab):
    lab.formulas(1, 1)
    lab.edition(rulings=[{"formula": "f1", "answer": "unsat", "reason": "by hand"}])
    tools = {
        "honest": lab.script("honest", HONEST),
        "liar": lab.script("liar", 'grep -q "^c true" "$1" && exit 20; exit 10'),
    }
    tools["pre"] = lab.script("pre", '(echo c pre; cat "$1") > "$2"', role="preprocessor")
    track = {"kind": "preprocessor", "set": "all", "solvers": ["honest", "liar"], "preprocessors": ["pre"]}
    lab.edition(tools=tools, tracks={"main": track}).run()
    assert [name for name, out in lab.ranking("disqualified").items() if out == "True"] == ["liar", "liar after pre"]
    assert lab.ranking("solved")["honest"] == lab.ranking("solved")["honest after pre"] == "2"


def test_a_chains_wrong_answer_outlasts_a_rerun(lab):
    lab.edition(sets={"all": {"generate": "EQ", "sizes": 2}}, sandbox=False)
    moody = {"M": f"[ -p {lab.folder}/.sober ] && exit 20; exit 10"}
    chains(lab, moody, ["M"])
    os.mkfifo(lab.folder / ".sober")  # Unlike a file, a pipe makes no new build.
    Store(lab.results / "store").add_rerun(track="main", solver="")
    assert chains(lab, moody, ["M"]) == {"M": ("solved", "sat", "1")}
    assert (len(lab.records()), lab.ranking("disqualified")["M"]) == (2, "True")
