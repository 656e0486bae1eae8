"""Solve with a proof, then certify the answer under separate limits. Only our own checker's word is evidence."""

import functools
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.outcomes import Outcome
from qbf_gallery.formulas.canonical import evident_answer
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import parse
from qbf_gallery.formulas.substitution import assign
from qbf_gallery.locations import cache_folder
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call
from qbf_gallery.tools.programs import OUR_CERTIFIER, Program

_STOPPED = {"timeout": "out of time", "memout": "out of memory"}
_SIZES = ("proof_steps", "needed_steps", "certificate_gates")


@functools.cache
def _ours(*words: str) -> Program:
    """Our command. Its code is compiled beforehand, so that no run pays for that."""
    variables = {name: os.environ[name] for name in ("PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ}
    variables["QBF_GALLERY_CACHE"] = str(cache_folder())
    _warm_up()
    argv = [sys.executable, "-m", "qbf_gallery", *words, "--json"]
    return Program(OUR_CERTIFIER, "", "certifier", [], argv, variables, {"sat": 10, "unsat": 20})


@functools.cache
def _warm_up() -> None:
    code = "from qbf_gallery.certificates.warm import warm_up; warm_up()"
    if subprocess.run([sys.executable, "-c", code], check=False).returncode:
        raise GalleryError("the certificate checker could not be started; see above")


class Certification:
    def __init__(self, executor: RunExecutor, call: Call) -> None:
        self._executor, self._call = executor, call
        self._settings = call.program.settings
        self._log = b""

    def run(self) -> Result:
        call, mode = self._call, self._settings["mode"]
        solver, *others = call.program.parts
        makes, quota = "output" if mode == "partial" else mode, self._settings["trace_mib"]
        outcome = self._executor.start(solver, call.input, call.format, call.time, call.memory, makes, quota_mib=quota)
        result, proof = Result.of(outcome), self._executor.made(makes)
        size = proof.stat().st_size if proof else 0
        if outcome.measurement.stopped == "quota" or size > quota << 20:
            result = result._replace(status=Status.UNKNOWN, answer="", cause=f"its {mode} is larger than {quota:,} MiB")
        if result.status != Status.SOLVED:
            return result
        self._answer = result.answer
        if not proof:
            attempts: list[dict[str, Any]] = []
        elif mode == "partial":
            attempts = [self._partial(proof, others[0])]
        elif mode == "certificate":
            attempts = [self._check(proof, OUR_CERTIFIER, 0)]
        else:
            attempts = [self._certify(proof), *(self._outside(proof, certifier) for certifier in others)]
        made: dict[str, Any] = {"attempts": attempts, "trace_bytes": size if mode == "trace" else None}
        if proof and mode == "trace" and self._settings["keep_traces"]:
            made["trace"] = self._executor.objects.put_file(proof)
        if proof:
            proof.unlink()
        return result._replace(log=result.log + self._log, made=made)

    def _start(self, program: Program, spent: float = 0, makes: str = "", **given: Path) -> Outcome:
        seconds, memory = max(self._settings["time"] - spent, 0.01), self._settings["memory"]
        quota = self._executor.starter.quota_mib + self._settings["trace_mib"]
        return self._executor.start(program, self._call.input, self._call.format, seconds, memory, makes, given, quota)

    def _certify(self, trace: Path) -> dict[str, Any]:
        outcome = self._start(_ours("certify", "{input}", "--trace", "{trace}", "-o", "{certificate}"), trace=trace)
        return self._verdict(outcome, self._executor.made("certificate"), OUR_CERTIFIER, 0)

    def _check(self, certificate: Path, certifier: str, spent: float) -> dict[str, Any]:
        outcome = self._start(_ours("check", "{input}", "{certificate}"), spent, certificate=certificate)
        return self._verdict(outcome, certificate, certifier, spent) | {"extracted": True}

    def _verdict(self, outcome: Outcome, certificate: Path | None, certifier: str, spent: float) -> dict[str, Any]:
        seen = outcome.measurement
        lines = [line for line in seen.stdout.splitlines() if line.startswith(b"{") and line.endswith(b"}")]
        said = json.loads(lines[-1]) if lines and not seen.stopped else {}
        reason = self._executor.starter.censor(self._call.program.parts[0])(said.get("reason", "").encode())
        attempt = {"certifier": certifier, "certify_s": spent + seen.wall_s, "reason": reason.decode(errors="replace")}
        attempt |= {name: said.get(name) for name in _SIZES} | {"extracted": said.get("stage") == "validation"}
        if said.get("status") == "valid" and said["proves"] in ("sat", "unsat") and seen.exit_code == 0 and certificate:
            attempt |= {"extracted": True, "proves": said["proves"], "certified": said["proves"] == self._answer}
            attempt["certificate"] = self._executor.objects.put_file(certificate)
            attempt["certificate_bytes"] = certificate.stat().st_size
            attempt["failure"] = "" if attempt["certified"] else "it proves the opposite"
        elif said:
            attempt["failure"] = f"{said['status']} ({said.get('stage') or 'input'})"
        else:
            attempt |= {"failure": _STOPPED.get(outcome.status, "the checker failed"), "reason": outcome.cause}
        verdict = f"{attempt['failure']} {attempt['reason']}".strip() or "valid"
        self._log += f"[certificate by {certifier}: {verdict}]\n".encode()
        return attempt

    def _outside(self, trace: Path, certifier: Program) -> dict[str, Any]:
        """One that writes a certificate is judged by it. One that writes none is taken at its word, as no evidence."""
        writes = certifier.mentions("certificate")
        outcome = self._start(certifier, makes="certificate" * writes, trace=trace)
        self._log += outcome.log
        spent, ended = outcome.measurement.wall_s, outcome.status in (Status.SOLVED, Status.UNKNOWN)
        if ended and writes and (certificate := self._executor.made("certificate")):
            return self._check(certificate, certifier.name, spent)
        accepted = ended and not writes and outcome.answer in ("", self._answer)
        failure = "" if accepted else _STOPPED.get(outcome.status, "the certifier failed")
        return {"certifier": certifier.name, "certify_s": spent, "reason": outcome.cause, "failure": failure} | {
            "extracted": accepted,
            "certified": accepted,
        }

    def _partial(self, output: Path, checker: Program) -> dict[str, Any]:
        """The winner's first move is played, and a solver says whether the answer still holds."""
        attempt: dict[str, Any] = {"certifier": checker.name, "partial": True}
        lines = re.findall(rb"^V((?:[ \t]+-?\d{1,9})+)", output.read_bytes(), re.MULTILINE)
        literals = sorted({int(word) for line in lines for word in line.split()} - {0})
        cnf = parse(self._executor.objects.get(self._call.input), f"formula.{self._call.format}").formula
        if not literals or not isinstance(cnf, Cnf):
            return attempt | {"failure": "no V lines"}
        first = cnf.blocks[0] if cnf.blocks else None
        own = set(first.variables.tolist()) if first and (first.quantifier == "e") == (self._answer == "sat") else set()
        variables = {abs(literal) for literal in literals}
        attempt["extracted"] = True
        if len(variables) < len(literals) or not variables <= own:
            return attempt | {"failure": "invalid (V lines)", "reason": "they are no move of the winner's first block"}
        rest = assign(cnf, literals)
        answer: str | None = evident_answer(rest)
        if not answer:
            target = checker.format_for(self._call.format) or self._call.format
            outcome = self._executor.start(
                checker, convert(rest, target), target, self._settings["time"], self._settings["memory"]
            )
            self._log += outcome.log
            answer, attempt["certify_s"] = outcome.answer, outcome.measurement.wall_s
            if not answer:
                return attempt | {"failure": _STOPPED.get(outcome.status, "the checker failed")}
        held = answer == self._answer
        return attempt | {"certified": held, "failure": "" if held else "invalid (V lines)"}
