"""A made-up results folder with every kind of track, and everything that can cast doubt on one."""

import numpy as np
import pandas as pd

from qbf_gallery import files, tables
from qbf_gallery.analysis.ranking import ranking
from tests.analysis.synthetic import random_runs

SOLVERS = ["alpha", "alpha-fast", "beta", "NA", "2013", "liar", "guest"]
SIZES = {"variables": 100, "clauses": 400, "alternations": 4}


def read_log(ref):
    return f"$ solver formula.qdimacs\nlog of {ref}\n"


def runs_of(solvers, formulas, seed, **columns):
    runs = random_runs(solvers, formulas, seed, limit=10.0, families=6)
    return runs.assign(cause="", remeasured=False, log=[f"{seed}:{row}" for row in runs.index], **columns)


def formulas_of(runs, **columns):
    table = runs[["formula", "family"]].drop_duplicates().reset_index(drop=True)
    plain = {"included": True, "reason": "", "set_aside": False, "format": "qdimacs", "gates": 0, "author": "An Author"}
    sizes = {
        "variables": 10 + table.index,
        "clauses": 40,
        "alternations": table.index % 5,
        "universals": 3,
        "existentials": 7,
    }
    return table.assign(**plain | sizes | {"input": table["formula"]} | columns)


def write_results(folder, formulas_by_set, tracks, **summary):
    """`tracks` maps each name to its summary entry, in which `files` holds its tables."""
    for name, formulas in formulas_by_set.items():
        tables.write_csv(formulas, folder / "sets" / name / "formulas.csv")
    for name, track in tracks.items():
        own = track.pop("files")
        own.setdefault("ranking", ranking(own["runs"], summary.get("tools")))
        for table, frame in own.items():
            tables.write_csv(frame, folder / "tracks" / name / f"{table}.csv")
    plain = {"kind": "solving", "solvers": [], "limits": [{"time": 10, "memory_mib": 8192}], "repetitions": 1}
    defaults = {
        "name": "made-up",
        "seed": 1,
        "version": "0",
        "hardware": ["CPU one"],
        "tools": {},
        "sets": {
            name: {"definition": {"path": name}, "parents": [], "frozen": False, "probes": []}
            for name in formulas_by_set
        },
        "tracks": {name: plain | track for name, track in tracks.items()},
        **{key: [] for key in ("unfinished", "discrepancies", "rulings", "broken_calls")},
    }
    files.write_json(folder / "summary.json", defaults | summary)
    return folder


def _main():
    runs = pd.concat([runs_of(SOLVERS, 60, 1), runs_of(SOLVERS, 60, 1, repetition=2)], ignore_index=True)
    slower = (runs["solver"] == "beta") & (runs["repetition"] == 2) & (runs["wall_s"] > 3)
    runs.loc[slower, ["status", "answer", "verdict", "wall_s"]] = ["timeout", "", "", 10.0]
    first, second, third = runs["formula"].unique()[:3]
    found = []
    for formula, verdict, answers in (
        (first, "wrong", {"liar": "sat"}),
        (second, "disputed", {"beta": "sat", "NA": "unsat"}),
    ):
        runs.loc[runs["formula"] == formula, ["status", "answer", "verdict"]] = ["unknown", "", ""]
        for solver, answer in answers.items():
            runs.loc[(runs["formula"] == formula) & (runs["solver"] == solver), ["status", "answer", "verdict"]] = [
                "solved",
                answer,
                verdict,
            ]
        given = runs[(runs["formula"] == formula) & (runs["answer"] != "")].assign(track="main")
        answers = given[["solver", "track", "answer", "verdict", "log"]].to_dict("records")
        found.append(
            {
                "formula": formula,
                "verdict": verdict,
                "answers": answers,
                "evidence": "the generator",
                "folder": "discrepancies/x",
            }
        )
    crashed = (runs["formula"] == third) & (runs["solver"] == "2013")
    runs.loc[crashed, ["status", "answer", "verdict", "cause"]] = ["error", "", "", "killed by SIGSEGV"]
    runs.loc[runs.index[runs["status"] == "timeout"][0], "remeasured"] = True
    formulas = formulas_of(runs, samples=[["1 2", "2 3", "1 3"][i % 3] for i in range(60)])
    cut = {
        "formula": "cut.qdimacs",
        "family": "family-0",
        "included": False,
        "set_aside": True,
        "reason": "ends inside a clause",
    }
    return runs, pd.concat([formulas, pd.DataFrame([cut])]), found


def _crafted():
    rows = [
        (
            f"{family}/{size}",
            family,
            solver,
            size,
            "solved" if size <= reach else "timeout" if size == reach + 1 else "skipped",
        )
        for f, family in enumerate(["EQ", "KBKF", "PARITY", "TWINEQ-reconstructed"])
        for solver, reach in (("alpha", 12 - 2 * f), ("beta", 3 + 3 * f), ("NA", 5))
        for size in range(1, 13)
    ]
    runs = pd.DataFrame(rows, columns=["formula", "family", "solver", "size", "status"])
    solved = runs["status"] == "solved"
    wall = (0.002 * 2.0 ** runs["size"]).where(solved, 10).mask(runs["status"] == "skipped")
    return runs.assign(
        repetition=1,
        answer=np.where(solved, "unsat", ""),
        verdict=np.where(solved, "confirmed", ""),
        wall_s=wall,
        time_limit=10,
    )


def _after(table, share):
    return table.assign(
        **{f"{n}_before": size for n, size in SIZES.items()},
        **{f"{n}_after": size * share for n, size in SIZES.items()},
    )


def _chains(seed):
    runs = runs_of(["A", "B", "AB", "AABB"], 30, seed).replace({"status": {"timeout": "unknown"}})
    outcome = np.where(runs["status"] == "solved", "solved", np.where(runs.index % 3, "fixpoint", "open"))
    chains = _after(runs.assign(order=runs["solver"], outcome=outcome, rounds=1 + runs.index % 5), 0.5).drop(
        columns=["solver", "status"]
    )
    calls = [
        (
            chain.formula,
            chain.order,
            turn,
            step,
            f"pre-{letter}",
            "simplified",
            0.1,
            *(int(size * 0.9 ** (turn * len(chain.order) + step)) for size in SIZES.values()),
            "",
        )
        for chain in chains.itertuples()
        for turn in range(1, chain.rounds + 1)
        for step, letter in enumerate(chain.order, 1)
    ]
    calls = pd.DataFrame(
        calls, columns=["formula", "order", "round", "step", "tool", "status", "wall_s", *SIZES, "log"]
    )
    return {
        "kind": "preprocessing",
        "letters": {"A": "pre-A", "B": "pre-B"},
        "files": {"runs": runs, "chains": chains, "calls": calls},
    }


def _preprocessor():
    runs = runs_of(["alpha", "beta", "alpha after pre-A", "beta after pre-A"], 30, 5)
    names = runs["solver"].str.partition(" after ")
    runs = runs.assign(base_solver=names[0], preprocessor=names[2], by_preprocessor=False)
    calls = _after(runs[["formula", "family"]].drop_duplicates(), 0.7)
    calls = calls.assign(tool="pre-A", status="simplified", answer="", verdict="", wall_s=0.2, removed=False)
    return {"kind": "preprocessor", "files": {"runs": runs, "calls": calls}}


def _certification():
    runs = runs_of(["alpha"], 30, 6)
    done = (runs["status"] == "solved") & (runs.index % 4 > 0)
    rows = runs[["formula", "family", "solver", "status", "answer", "log"]].assign(
        certifier="qbf-gallery",
        extracted=done,
        certified=done,
        partial=False,
        failure=np.where(done, "", "trace too large"),
        proof_steps=1000 * runs.index,
        trace_bytes=50_000 * runs.index,
        certify_s=0.01 * runs.index,
    )
    return {"kind": "certification", "files": {"runs": runs, "certificates": rows}}


def whole_edition(folder):
    main, formulas, found = _main()
    crafted, circuits, modal = _crafted(), runs_of(["alpha", "beta", "gamma"], 12, 2), runs_of(["alpha", "beta"], 40, 3)
    circuits = circuits[circuits["family"] == circuits["family"].iloc[0]]
    ratio = np.arange(40) // 8 * 5 + 5

    def derived(seed, solved):
        chain = pd.DataFrame({"formula": [f"gone-{i}" for i in range(solved)], "answer": "sat", "verdict": "unchecked"})
        return {
            "set": "left",
            "original_set": "main",
            "files": {"runs": runs_of(["alpha", "beta"], 9, seed, broken=False), "preprocessed": chain},
        }

    sets = {
        "main": formulas,
        "crafted": formulas_of(crafted),
        "circuits": formulas_of(circuits, format="qcir", gates=77, clauses=0),
        "modal": formulas_of(
            modal, ratio=ratio, trivially_sat=ratio < 10, trivially_unsat=ratio > 20, propositionally_unsat=ratio > 15
        ),
        "left": formulas_of(runs_of(["alpha"], 9, 7)),
    }
    reruns = [{"solver": "beta", "date": "2026-05-04"}]
    tracks = {
        "main": {
            "set": "main",
            "solvers": SOLVERS,
            "converted": ["beta"],
            "reruns": reruns,
            "pseudonyms": True,
            "files": {"runs": main},
        },
        "crafted": {"kind": "crafted", "set": "crafted", "files": {"runs": crafted}},
        "circuits": {"set": "circuits", "files": {"runs": circuits}},
        "modal": {"set": "modal", "files": {"runs": modal}},
        "orders": {"set": "main", **_chains(4)},
        "orders-2": {"set": "modal", **_chains(8)},
        "pre": {"set": "main", **_preprocessor()},
        "proofs": {"set": "main", **_certification()},
        "after-AB": derived(7, 3),
        "after-BA": derived(9, 5),
    }
    tool = {
        "role": "solver",
        "author": "Zoë Author",
        "technique": "QCDCL",
        "version": "1.0",
        "identity": "0123abcd",
        "command": "solver {input}",
        "packages": ["zlib 1.3"],
    }
    tools = dict.fromkeys(SOLVERS, tool) | {
        "alpha-fast": tool | {"base": "alpha"},
        "guest": tool | {"competing": False},
    }
    definitions = {name: {"definition": {"path": name}, "parents": [], "probes": []} for name in sets}
    definitions["modal"]["parents"], definitions["left"]["probes"] = ["left"], ["alpha"]
    return write_results(
        folder,
        sets,
        tracks,
        tools=tools,
        sets=definitions,
        hardware=["CPU one", "CPU two"],
        unfinished=["late"],
        discrepancies=found,
        rulings=[{"formula": "x.dqdimacs", "answer": "unsat", "reason": "checked by expansion", "applied": True}],
        broken_calls=[{"formula": "y.qdimacs", "tool": "pre-B", "log": "4:1", "evidence": "certificates of both"}],
    )
