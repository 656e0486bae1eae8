import itertools
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from random import Random

import psutil
import pytest

from qbf_gallery.certificates import bundles, jobs
from qbf_gallery.certificates.evidence import check_evidence
from qbf_gallery.certificates.tracing import portfolio
from qbf_gallery.cli import main
from qbf_gallery.execute import seeking
from qbf_gallery.execute.checker import Checker
from qbf_gallery.execute.seeking import seek_evidence
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.tools.model import Tool, catalogue
from qbf_gallery.tools.resolving import Resolver
from tests.certificates.fuzz_bundles import bloqqer_proof
from tests.certificates.support import COPYING, answer, crafted, formula_of, too_wide, wins
from tests.formulas import brute


@pytest.fixture
def only(monkeypatch, real_tool, tmp_path):
    """Restrict the portfolio to these commands of the catalogue's tools, or of scripts."""

    def choose(**keys):
        tools = dict(catalogue())
        for name, key in keys.items():
            if name in tools:
                real_tool(name)
            else:
                (tmp_path / name).write_text(f"#!/bin/sh\n{key}\n")
                (tmp_path / name).chmod(0o755)
                tools[name], keys[name] = Tool.model_validate({"trace": f"./{name} {{input}}"}), "trace"
        members = [(key, Resolver(tools, tmp_path).program(name, key)) for name, key in keys.items()]
        monkeypatch.setattr(seeking, "portfolio", lambda _: portfolio(members))

    return choose


def pigeons(holes):
    """A propositional formula that is too hard for every route."""
    sits = [[1 + pigeon * holes + hole for hole in range(holes)] for pigeon in range(holes + 1)]
    apart = [[-one[hole], -other[hole]] for one, other in itertools.combinations(sits, 2) for hole in range(holes)]
    return brute.Cnf.build([("e", range(1, holes * (holes + 1) + 1))], sits + apart)


def rules(data):
    return [step.rule for step in bundles.unpack(data, "bundle").steps]


@pytest.mark.parametrize(("family", "proves"), [("TRUEKBKF", "sat"), ("KBKF", "unsat")])
def test_bloqqer_alone(family, proves, only):
    only(bloqqer="trace")
    formula = too_wide(crafted(family, 3))
    sought = seek_evidence(to_bytes(formula), 60)
    assert (sought.outcome.proves, rules(sought.evidence)) == (proves, ["qrat"])
    assert check_evidence(formula, sought.evidence, "bundle").proves == proves
    functions = seek_evidence(to_bytes(formula), 60, form="aag")
    if proves == "sat":
        assert check_evidence(formula, functions.evidence, "functions").reason.startswith("its Skolem")
    else:
        assert (functions.evidence, functions.outcome.reason) == (None, jobs.NO_FUNCTIONS)


def test_a_winning_move_leaves_a_formula_for_the_sat_solver(only):
    only(caqe="partial")
    universals = range(1, 41)
    clauses = [[u, 41, sign * 42] for u in universals for sign in (1, -1)] + [[-u, -41, 43] for u in universals]
    formula = brute.Cnf.build([("a", universals), ("e", [41, 42, 43])], [*clauses, [-43, 42], [-43, -42]])
    sought = seek_evidence(to_bytes(formula), 60)
    assert (sought.outcome.proves, rules(sought.evidence)) == ("unsat", ["move", "expansion", "qrat"])
    assert seek_evidence(to_bytes(formula), 60, form="aig").outcome.reason.startswith("its Herbrand")


def test_dqbf_and_circuits_need_no_tool(only):
    only()
    random, seen = Random(2), set()
    for number in range(6):
        formula = brute.random_dqbf(random, clauses=10) if number % 3 else brute.random_circuit(random)
        form = "aag" if answer(formula) == "sat" else "any"
        sought = seek_evidence(convert(formula, "dqdimacs" if number % 3 else "qcir"), 60, form=form)
        assert check_evidence(formula, sought.evidence, "evidence").proves == answer(formula)
        assert form == "any" or wins(formula, sought.evidence, "sat")
        seen.add(sought.outcome.proves)
    assert len(seen) == 2


def test_a_liar_and_a_flood_prove_nothing(only):
    only(liar=r"printf 'p qrp 2 2\n1 0 0\nr UNSAT\n'; exit 20", flood="exec yes")
    lines = []
    sought = seek_evidence(to_bytes(too_wide(formula_of(COPYING))), 60, disk_mib=2, tell=lambda _, x: lines.append(x))
    assert (sought.evidence, sought.outcome.status, sought.outcome.reason) == (None, "undecided", "out of disk space")
    assert "liar: step 1 is a leaf, but no clause of the formula" in lines


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_it_shows_progress_and_leaves_nothing_behind(number, real_tool, tmp_path):
    real_tool("depqbf")
    (tmp_path / "tmp").mkdir()
    (tmp_path / "hard").write_bytes(to_bytes(pigeons(14)))
    argv = [sys.executable, "-m", "qbf_gallery", "certify", "hard", "-o", "c"]
    variables = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen(argv, cwd=tmp_path, env=variables, stderr=subprocess.PIPE, text=True) as process:
        assert " s] " in process.stderr.readline()
        assert list((tmp_path / "tmp").iterdir())
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
    deadline = time.monotonic() + 60
    while list((tmp_path / "tmp").iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list((tmp_path / "tmp").iterdir())
    _, alive = psutil.wait_procs(children, 1)
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE and "python" not in child.name()]


def test_a_qrat_proof_as_a_trace(real_tool, tmp_path, monkeypatch, capsys):
    def command(*words):
        main([*words, "--json"])
        return json.loads(capsys.readouterr().out)

    real_tool("bloqqer")
    monkeypatch.chdir(tmp_path)
    proof = bloqqer_proof(crafted("TRUEKBKF", 3), tmp_path)
    for name, start in ("c.zip", b"PK"), ("c.aig", b"aig "):
        assert command("certify", "given", "--trace", "proof", "-o", name)["proves"] == "sat"
        assert (tmp_path / name).read_bytes().startswith(start)
        assert command("check", "given", name)["proves"] == "sat"
    (tmp_path / "proof").write_bytes(proof.splitlines()[0])
    assert "is a partial proof" in command("certify", "given", "--trace", "proof", "-o", "c.zip")["reason"]


def test_a_piped_trace_under_a_limit(tmp_path):
    (tmp_path / "formula").write_bytes(COPYING)
    argv = [sys.executable, "-m", "qbf_gallery", "certify", "formula", "--trace=/dev/stdin", "-o", "c.zip", "--time=60"]
    ended = subprocess.run(argv, cwd=tmp_path, input=b"d -2 1 0\nd 2 -1 0\n", capture_output=True)
    assert ended.stdout.startswith(b"valid: the formula is true, by a QRAT proof")


def compiled_kernels(_progress):
    """A job that tells which loops its process has as machine code, and which it lacks."""
    from qbf_gallery.certificates.outcome import Outcome
    from qbf_gallery.jit import Kernel

    modules = [module for name, module in sys.modules.items() if name.startswith("qbf_gallery.certificates")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Kernel)]
    signatures = {len(kernel.compiled.signatures) if kernel.compiled else 0 for kernel in kernels}
    return jobs.Finding(Outcome("undecided", reason=f"{'numba' in sys.modules} {signatures} {os.getppid()}"))


def certify_then_tell(job, progress):
    assert job(progress).outcome.status == "valid"
    return compiled_kernels(progress)


def test_a_checker_loads_numba_once_and_only_for_a_large_job(tracer, tmp_path, monkeypatch, request):
    def certify(checker, formula, tool, form):
        (tmp_path / "formula").write_bytes(to_bytes(formula))
        proof = bloqqer_proof(formula, tmp_path) if tool == "bloqqer" else tracer(tool)(formula)
        (tmp_path / "trace").write_bytes(proof)
        job = partial(jobs.certify, tmp_path / "formula", tmp_path / "trace", "trace", form, tmp_path / "c")
        return checker.do(partial(certify_then_tell, job), 60, 4096).finding.outcome.reason

    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    with Checker() as checker:
        small = certify(checker, crafted("KBKF", 2), "depqbf", "aig")
        parent = small.split()[-1]
        assert small == f"False {{0}} {parent}"
        for family, size, tool, form in [
            ("KBKF", 11, "depqbf", "aig"),
            ("TRUEPARITY", 5, "qute", "aag"),
            ("TRUEKBKF", 3, "bloqqer", "aig"),
            ("KBKF", 2, "bloqqer", "zip"),
        ]:
            assert certify(checker, crafted(family, size), tool, form) == f"True {{1}} {parent}"


def waste(what, _progress):
    held = []
    while True:
        held.append(b"x" * (1 << 20) if what == "memory" else held.clear())


@pytest.mark.parametrize("what", ["time", "memory"])
def test_the_checkers_limits(what, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    with Checker() as checker:
        outcome = checker.do(partial(waste, what), 0.2 if what == "time" else 60, 200).finding.outcome
        assert (outcome.status, outcome.reason) == ("undecided", f"out of {what}")
        assert checker.do(compiled_kernels, 60, 200).finding.outcome.reason.startswith("False")
