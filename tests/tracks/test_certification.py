import json

from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.statuses import NO_MOVE_IS_DUE
from tests.certificates.support import crafted, too_wide
from tests.lab import FALSE, HONEST, TRUE

GAME = "#QCIR-G14\nforall(1)\nexists(2)\noutput(5)\n3 = and(1, 2)\n4 = and(-1, -2)\n5 = or(3, 4)\n"


def certificates(lab, solvers, tools=None, **keys):
    track = {"kind": "certification", "set": "all", "solvers": solvers, **keys}
    return lab.edition(tools=tools or {}, tracks={"main": track}).run(report=True).table("certificates")


def test_traces_become_certificates_and_are_deleted(lab):
    lab.write("formulas/true", TRUE)
    lab.write("formulas/false", FALSE)
    rows = certificates(lab, ["depqbf"])
    assert [(row["answer"], row["certified"], row["trace"]) for row in rows] == [
        ("unsat", "True", ""),
        ("sat", "True", ""),
    ]
    assert all(int(row[size]) > 0 for row in rows for size in ("proof_steps", "trace_bytes", "certificate_bytes"))
    assert {(row["verdict"], row["evidence"]) for row in lab.table()} == {("confirmed", "certificate")}
    assert len(list(lab.results.glob("store/objects/*"))) == 4


def test_only_our_checker_confirms(lab):
    lab.write("formulas/true", TRUE)
    tools = {
        "nonsense": lab.script("nonsense", "echo nonsense; exit 10") | {"trace": "./nonsense {input}"},
        "gullible": lab.script("gullible", "exit 0") | {"role": "certifier", "command": "./gullible {input} {trace}"},
    }
    rows = certificates(lab, ["nonsense"], tools, certifiers=["gullible"], keep_traces=True)
    assert [(row["certifier"], row["certified"]) for row in rows] == [("qbf-gallery", "False"), ("gullible", "True")]
    assert rows[0]["failure"]
    assert (lab.results / "store" / "objects" / f"{rows[0]['trace']}.zst").exists()
    assert [row["verdict"] for row in lab.table()] == ["unchecked"]


def test_finished_and_partial_certificates_and_the_limit_on_traces(lab):
    lab.write("formulas/f", "p cnf 3 3\ne 1 0\na 2 0\ne 3 0\n1 2 0\n-1 2 -3 0\n-1 -2 3 0\n")
    bodies = {
        "good": ("certificate", r"printf 'aag 1 1 0 2 0\n2\n1\n2\ni0 2\no0 1\no1 3\n'"),
        "bad": ("certificate", r"printf 'aag 1 1 0 2 0\n2\n0\n2\ni0 2\no0 1\no1 3\n'"),
        "right-move": ("partial", "echo V 1 0"),
        "wrong-move": ("partial", "echo V -1 0"),
        "not-its-move": ("partial", "echo V 1 2 0"),
        "flood": ("trace", "head -c 3000000 /dev/zero"),
    }
    tools = {
        name: lab.script(name, f"{body}; exit 10") | {key: f"./{name} {{input}}"}
        for name, (key, body) in bodies.items()
    }
    rows = {row["solver"]: row for row in certificates(lab, [*tools, "caqe", "depqbf-v1"], tools, trace_limit="1M")}
    assert {name for name, row in rows.items() if row["certified"] == "True"} == {
        "good",
        "right-move",
        "caqe",
        "depqbf-v1",
    }
    assert "larger than 1 MiB" in rows["flood"]["reason"]


def liars(lab, **values):
    lab.write("formulas/false", FALSE)
    lab.write("formulas/true.qcir", GAME)
    tools = {"yes": lab.script("yes", "exit 10"), "no": lab.script("no", "exit 20")}
    tools["yes-too"] = lab.script("yes-too", "true; exit 10")
    tracks = {
        "main": {"set": "all", "solvers": ["yes", "yes-too", "depqbf"]},
        "other": {"set": "all", "solvers": ["no"]},
    }
    return lab.edition(tools=tools, tracks=tracks, **values).run(report=True)


def test_two_liars_outvote_depqbf_and_are_disqualified(lab):
    liars(lab, disputes={"time": 60}, rulings=[{"formula": "false", "answer": "sat", "reason": "a hunch"}])
    assert lab.ranking() == {"depqbf": "1", "yes": "", "yes-too": "", "VBS": ""}
    assert lab.ranking("disqualified", "other")["no"] == "True"
    assert lab.summary()["rulings"][0]["applied"] is False
    for entry in lab.summary()["discrepancies"]:
        folder = lab.results / entry["folder"]
        command = next(line for line in (folder / "README.txt").read_text().splitlines() if "qbf-gallery check" in line)
        assert {"sat": "true", "unsat": "false"}[entry["truth"]] in lab.command(*command.split()[-3:], cwd=folder)
    assert len(lab.summary()["discrepancies"]) == 2


def test_without_a_budget_the_majority_does_not_win_and_a_ruling_decides(lab):
    liars(lab)
    assert {row["verdict"] for row in lab.table()} == {"disputed"}
    assert lab.ranking("provisional")["yes"] == "True"
    lab.edition(rulings=[{"formula": "false", "answer": False, "reason": "by expansion"}]).run(report=True)
    for path in (lab.results / "report" / "index.html", *lab.results.glob("discrepancies/false*/README.txt")):
        assert "by expansion" in path.read_text()
    assert lab.ranking("disqualified") == {"depqbf": "False", "yes": "True", "yes-too": "True", "VBS": "False"}


def test_a_mistaken_label_is_overturned(lab):
    lab.write("formulas/f", "c true\n" + TRUE)
    lab.write("answers.csv", "formula,answer\nf,unsat\n")
    lab.edition(sets={"all": {"path": "formulas", "answers": "answers.csv"}}).contest({"s": lab.script("s", HONEST)})
    assert lab.run().table()[0]["verdict"] == "disputed"
    assert lab.edition(disputes={"time": 60}).run().table()[0]["verdict"] == "confirmed"


def test_qutes_wrong_answer_is_caught_and_shrunk(lab, shared):
    lab.edition(sets={"all": {"path": str(shared / "data/cases/complementary-inputs.qcir")}}, disputes={"time": 60})
    lab.edition(tracks={"main": {"set": "all", "solvers": ["qute", "qfun"]}}).run()
    assert lab.by("solver", "verdict") == {"qute": "wrong", "qfun": "confirmed"}
    assert lab.ranking("solved")["qute"] == "0"
    (folder,) = lab.results.glob("discrepancies/*")
    assert [run["tool"] for run in json.loads((folder / "case.json").read_text())["runs"]] == ["qute", "qfun"]
    assert "qute says" in lab.command("shrink", folder, "--time", "5")


def test_shrinking_keeps_the_disagreement(lab, real_tool):
    buggy = lab.script("buggy", f'grep -q -- "-[0-9]* -[0-9]* " "$1" && exit 10; exec {real_tool("depqbf")} "$1"')
    lab.edition(sets={"all": {"generate": "KBKF", "sizes": 3}}).contest({"buggy": buggy}).run()
    (folder,) = lab.results.glob("discrepancies/*")
    assert "buggy says sat and depqbf says unsat" in lab.command("shrink", folder, "--time", "20")
    assert (folder / "shrunk.qdimacs").stat().st_size < (folder / "formula.qdimacs").stat().st_size / 3


def test_a_lower_limit_repeats_no_certification(lab):
    lab.write("formulas/true", TRUE)
    for seconds in (900, 600):
        lab.edition(
            tracks={"main": {"kind": "certification", "set": "all", "solvers": "depqbf", "time": seconds}}
        ).run()
    assert len(lab.records()) == 1


def test_settling_fits_a_short_wall_time_limit(lab):
    lab.write("formulas/false", FALSE)
    lab.edition(disputes={}).contest({"yes": lab.script("yes", "exit 10"), "no": lab.script("no", "exit 20")}, time=900)
    assert lab.run(more=["--default-resources", "runtime=20"]).by("solver", "verdict") == {
        "yes": "wrong",
        "no": "confirmed",
    }


def test_answers_on_a_scrambled_copy_are_compared_with_the_originals(lab):
    lab.write("formulas/false", f"c a comment, which scrambling drops\n{FALSE}")
    tools = {"yes": lab.script("yes", "exit 10"), "no": lab.script("no", "exit 20")}
    sets = {"all": {"path": "formulas"}, "mixed": {"from": "all", "scramble": True, "seed": 3}}
    tracks = {"main": {"set": "all", "solvers": "no"}, "other": {"set": "mixed", "solvers": "yes"}}
    lab.edition(tools=tools, sets=sets, tracks=tracks).run()
    assert lab.table("formulas", "all")[0]["input"] != lab.table("formulas", "mixed")[0]["input"]
    assert [row["verdict"] for row in lab.table() + lab.table(track="other")] == ["disputed"] * 2


def wide(family, size):
    """A crafted formula with one more clause, whose universals are too many to expand."""
    return to_bytes(too_wide(crafted(family, size)))


def test_disputes_that_need_bloqqer_an_expansion_or_the_editions_own_tool(lab, real_tool):
    real_tool("bloqqer")
    # No solver's trace is short on this formula, and Bloqqer refutes it at once.
    lab.write("formulas/hard.qdimacs", wide("LDKBKF", 30))
    lab.write("formulas/false.dqdimacs", "p cnf 4 4\na 1 2 0\nd 3 1 0\nd 4 2 0\n2 -3 0\n-2 3 0\n1 -4 0\n-1 4 0\n")
    lab.write("formulas/true.dqdimacs", "p cnf 4 4\na 1 2 0\nd 3 1 0\nd 4 2 0\n1 -3 0\n-1 3 0\n2 -4 0\n-2 4 0\n")
    universals = " ".join(map(str, range(1, 41)))
    lab.write("formulas/wide.dqdimacs", f"p cnf 42 2\na {universals} 0\ne 41 0\nd 42 1 0\n{universals} 41 0\n1 42 0\n")
    formats = ["qdimacs", "dqdimacs"]
    functions = r"printf 'aag 0 0 0 2 0\n1\n1\no0 41\no1 42\n'; exit 10"
    tools = {
        "yes": lab.script("yes", functions, formats=formats, certificate="./yes {input}"),
        "no": lab.script("no", "exit 20", formats=formats),
    }
    lab.edition(disputes={"time": 60}).contest(tools).run()
    found = {entry["formula"]: entry for entry in lab.summary()["discrepancies"]}
    assert {name: entry["truth"] for name, entry in found.items()} == {
        "hard.qdimacs": "unsat",
        "false.dqdimacs": "unsat",
        "true.dqdimacs": "sat",
        "wide.dqdimacs": "sat",
    }
    assert (lab.results / found["wide.dqdimacs"]["folder"] / "certificate.aig").exists()
    folder = lab.results / found["hard.qdimacs"]["folder"]
    assert "false, by a QRAT proof" in lab.command("check", "formula.qdimacs", "certificate.zip", cwd=folder)
    lab.run(report=True).command("archive", "edition.yaml", "-o", "test.tar.zst")
    assert "4 of 4 certificates" in lab.command("verify", "test.tar.zst")


def test_stages_both_commands_and_moves_as_real_tools_print_them(lab, real_tool):
    lab.write("formulas/first", "c first\np cnf 3 3\ne 1 0\na 2 0\ne 3 0\n1 2 0\n-1 2 -3 0\n-1 -2 3 0\n")
    lab.write("formulas/second", f"c second\n{TRUE}")
    half = 'grep -q "^c second" "$1" && printf "aag 1 1 0 1 0\\n2\\n2\\ni0 1\\no0 2\\n"; exit 10'
    lab.script(
        "functions",
        r"""
        grep -q "^a 2" "$1" && printf 'aag 1 1 0 2 0\n2\n1\n2\ni0 2\no0 1\no1 3\n' && exit 10
        printf 'aag 1 1 0 1 0\n2\n2\ni0 1\no0 2\n'; exit 10
        """,
    )
    one_line = 'cp "$1" "$2"; grep -q "^c first" "$1" && echo "3 1 -2 0" >"${3:-unused}"; exit 0'
    tools = {
        "both": lab.script("both", half, certificate="./both {input}", partial="./move {input}"),
        "move": lab.script("move", "echo v 1 0; exit 10", partial="./move {input}"),
        "stranger": lab.script("stranger", "echo v 3 0; exit 10", partial="./stranger {input}"),
        "empty": lab.script("empty", "echo aag 0 0 0 0 0; exit 10", certificate="./empty {input}"),
        "qute-move": {"from": "qute", "trace": [], "partial": "qute --partial-certificate {input}"},
        "staged": {"stages": ["bloqqer", "depqbf-ldq"]},
        "pre": lab.script("pre", one_line, role="preprocessor", trace="./pre {input} {output} {trace}"),
        "own-stages": {"stages": ["pre", "depqbf"]},
        "own-command": {"stages": ["pre", "rareqs"], "certificate": "./functions {input}"},
    }
    solvers = [name for name in tools if name != "pre"]
    track = {"kind": "certification", "set": "all", "solvers": solvers}
    rows = lab.edition(tools=tools, tracks={"main": track}).run(report=True).table("certificates")
    assert {(row["solver"], row["formula"], row["partial"]) for row in rows if row["certified"] == "True"} == {
        ("both", "first", "True"),
        ("both", "second", "False"),
        ("move", "first", "True"),
        ("qute-move", "first", "True"),
        *(
            (solver, formula, "False")
            for solver in ("staged", "own-stages", "own-command")
            for formula in ("first", "second")
        ),
    }
    by_run = {(row["solver"], row["formula"]): row for row in rows}
    assert by_run["stranger", "first"]["reason"] == "variable 3 is not in the winner's first block"
    assert (by_run["move", "second"]["failure"], by_run["move", "second"]["reason"]) == ("", NO_MOVE_IS_DUE)
    attempts = [attempt for record in lab.records() for attempt in (record.get("made") or {}).get("attempts", ())]
    assert sum(attempt.get("refuted", False) for attempt in attempts) == 2


def test_tools_check_tries_the_proofs(lab, real_tool):
    lab.formulas()
    solve = f"{real_tool('depqbf')} {{input}}"
    lab.edition(tools={"forgetful": {"command": solve, "trace": solve}})
    printed = lab.command("tools", "check", "forgetful", status=1)
    assert "FAIL  trace, qdimacs, true: unreadable (proof)" in printed
    assert "ok    trace, qdimacs, three blocks: certified" in lab.command("tools", "check", "bloqqer")
