"""Solve with a proof, then certify the answer under separate limits. Only our own checker's word is evidence."""

import functools
import shutil
import tempfile
from itertools import accumulate
from pathlib import Path
from typing import Any

from qbf_gallery.certificates import jobs
from qbf_gallery.certificates.bundles import Rule
from qbf_gallery.certificates.jobs import Finding, Job, Piece
from qbf_gallery.certificates.outcome import Outcome
from qbf_gallery.execute.attempts import STOPPED, Attempt, attempt_of, log_line
from qbf_gallery.execute.checker import shared_checker
from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.fairness import KILLED_FROM_OUTSIDE, TOO_BUSY
from qbf_gallery.execute.first_moves import check_first_move
from qbf_gallery.execute.seeking import run_portfolio
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call
from qbf_gallery.tools.programs import OUR_CERTIFIER, Program


class Certification:
    """One call of a certification track. `tracks.certification` says what the parts of its program are."""

    def __init__(self, executor: RunExecutor, call: Call) -> None:
        self._executor, self._call = executor, call
        self._settings = call.program.settings
        self._checker = shared_checker()
        self._checking_s = 0.0
        self._log = b""
        self._disturbance = ""
        """Why a step after solving was no fair measurement, if one was none."""

    def run(self) -> Result:
        self._checker.clear()
        with tempfile.TemporaryDirectory(dir=self._checker.folder.parent) as folder:
            self._folder = Path(folder)
            self._formula = self._folder / f"formula.{self._call.format}"
            self._executor.objects.copy(self._call.input, self._formula)
            if self._call.program.kind == "portfolio":
                return run_portfolio(self._executor, self._checker, self._call, self._formula)
            result = self._with_stages() if self._settings["mode"] == "stages" else self._with_one_solver()
        if result.answer:
            attempts = (result.made or {}).get("attempts", ())
            settled = any(own.get("certified") or own.get("proves") or own.get("refuted") for own in attempts)
            result = result._replace(not_final="" if settled else self._disturbance)
        return result._replace(log=result.log + self._log)

    def _note_disturbance(self, reason: str) -> None:
        if reason:
            self._disturbance = f"while its answer was being certified, {reason}"

    def _with_one_solver(self) -> Result:
        mode, (solver, *others) = self._settings["mode"], self._call.program.parts
        result, proof = self._solve(solver, mode, self._call.input, self._call.time)
        if result.status != Status.SOLVED:
            return result
        attempts: list[Attempt] = []
        made: dict[str, Any] = {"attempts": attempts, "trace_bytes": None}
        if mode == "partial":
            attempts.append(self._first_move(proof, result.answer, others[0]))
        elif mode == "certificate":
            if proof:
                attempts.append(self._check(proof, result.answer, OUR_CERTIFIER))
            if others and not any(attempt.get("proves") for attempt in attempts):
                attempts.append(self._first_move_instead(result.answer, *others))
        elif proof:
            made["trace_bytes"] = proof.stat().st_size
            if self._settings["keep_traces"]:
                made["trace"] = self._executor.objects.put_file(proof)
            output = self._checker.folder / "evidence"
            finding = self._do(functools.partial(jobs.certify, self._formula, proof, "trace.qrp", "any", output))
            attempts.append(self._attempt(finding.outcome, output, result.answer, OUR_CERTIFIER))
            attempts += [self._outside(proof, result.answer, certifier) for certifier in others]
        return result._replace(made=made)

    def _with_stages(self) -> Result:
        """Each stage gets the formula that our checker derives from the proofs before it, not their tools' output."""
        given, pieces, total = self._formula, list[Piece](), Result(Status.UNKNOWN)
        stages = zip(
            self._call.program.parts, self._settings["keys"], accumulate(self._settings["shares"]), strict=True
        )
        finding = Finding(jobs.START)
        for part, key, share in stages:
            seconds = min(share, 1) * self._call.time - total.wall_s - total.grace_s
            if seconds <= 0:
                total = total._replace(status=Status.TIMEOUT, cause="", exit_code=None)
                continue
            result, proof = self._solve(part, key, given.read_bytes(), seconds)
            total = result.after(total)
            if result.status == Status.SOLVED and not proof:
                return total._replace(made={"attempts": []})
            if proof and part.kind == "preprocessor" and result.status in (Status.SOLVED, Status.UNKNOWN):
                piece, left = Piece(Rule.QRAT, proof), proof.with_suffix(".qdimacs")
                finding = self._do(functools.partial(jobs.advance, given, piece, None, left))
                if finding.prefix:
                    given, pieces = left, [*pieces, piece]
            elif proof and result.status == Status.SOLVED and key == "trace":
                finding = self._do(functools.partial(jobs.extract, given, proof, True, self._folder))
            elif proof and result.status == Status.SOLVED:
                finding = self._do(functools.partial(jobs.adopt, given, proof, self._folder))
            if total.status == Status.SOLVED:
                break
        else:
            return total
        outcome, output = finding.outcome, self._checker.folder / "evidence"
        if finding.answer:
            pieces += finding.pieces
            job = functools.partial(jobs.conclude, self._formula, pieces, finding.answer, outcome, "any", output)
            outcome = self._do(job).outcome
        elif outcome.status == "undecided" and not outcome.reason:
            outcome = Outcome("invalid", reason="the proof ends before the formula is decided", stage="proof")
        return total._replace(made={"attempts": [self._attempt(outcome, output, total.answer, OUR_CERTIFIER)]})

    def _solve(self, program: Program, key: str, formula: str | bytes, seconds: float) -> tuple[Result, Path | None]:
        """The run, and its proof if it wrote one."""
        call, quota = self._call, self._settings["trace_mib"]
        makes = "output" if key == "partial" else key
        outcome = self._executor.start(program, formula, call.format, seconds, call.memory, makes, quota_mib=quota)
        result, proof = Result.of(outcome), self._kept(makes)
        if outcome.measurement.stopped == "quota" or (proof and proof.stat().st_size > quota << 20):
            cause = f"its {key} is larger than {quota:,} MiB"
            return result._replace(status=Status.UNKNOWN, answer="", cause=cause), None
        return result, proof

    def _kept(self, placeholder: str) -> Path | None:
        made = self._executor.made(placeholder)
        return made and Path(shutil.move(made, Path(tempfile.mkdtemp(dir=self._folder), placeholder)))

    def _do(self, job: Job) -> Finding:
        seconds = max(self._settings["time"] - self._checking_s, 0.01)
        finding, measurement = self._checker.do(job, seconds, self._settings["memory"], self._quota_mib())
        self._checking_s += measurement.wall_s
        if measurement.stopped == "starved":
            self._note_disturbance(TOO_BUSY)
        elif not measurement.stopped and measurement.exit_code in KILLED_FROM_OUTSIDE:
            self._note_disturbance("the checker was killed from outside, perhaps for want of memory")
        return finding

    def _quota_mib(self) -> int:
        return self._executor.starter.quota_mib + self._settings["trace_mib"]

    def _check(self, certificate: Path, answer: str, certifier: str) -> Attempt:
        outcome = self._do(functools.partial(jobs.check, self._formula, certificate, "certificate.aig")).outcome
        attempt = self._attempt(outcome, certificate, answer, certifier) | {"extracted": True}
        # An outside certifier's mistake is not the solver's.
        if outcome.refutes(answer) and certifier == OUR_CERTIFIER:
            attempt |= {"refuted": True, "certificate": self._executor.objects.put_file(certificate)}
        return attempt

    def _attempt(self, outcome: Outcome, certificate: Path, answer: str, certifier: str) -> Attempt:
        attempt = attempt_of(outcome, certificate, answer, self._executor.objects)
        attempt["reason"] = attempt["reason"].replace(f"{self._folder}/", "")
        attempt |= {"certifier": certifier, "certify_s": self._checking_s}
        self._log += log_line(attempt)
        return attempt

    def _outside(self, trace: Path, answer: str, certifier: Program) -> Attempt:
        """One that writes a certificate is judged by it. One that writes none is taken at its word, as no evidence."""
        call, writes = self._call, certifier.mentions("certificate")
        seconds, memory, makes = self._settings["time"], self._settings["memory"], "certificate" if writes else ""
        outcome = self._executor.start(
            certifier, call.input, call.format, seconds, memory, makes, {"trace": trace}, self._quota_mib()
        )
        self._log += outcome.log
        self._note_disturbance(outcome.not_final)
        self._checking_s = outcome.measurement.wall_s
        ended = outcome.status in (Status.SOLVED, Status.UNKNOWN)
        if ended and writes and (certificate := self._kept("certificate")):
            return self._check(certificate, answer, certifier.name)
        accepted = ended and not writes and outcome.answer in ("", answer)
        return {
            "certifier": certifier.name,
            "certify_s": self._checking_s,
            "reason": outcome.cause,
            "failure": "" if accepted else STOPPED.get(outcome.status, "the certifier failed"),
            "extracted": accepted,
            "certified": accepted,
        }

    def _first_move_instead(self, answer: str, solver: Program, checker: Program) -> Attempt:
        """Some solvers write functions for one answer, and print a move for the other."""
        result, output = self._solve(solver, "partial", self._call.input, self._call.time)
        self._log += result.log
        self._note_disturbance(result.not_final)
        if result.answer != answer:
            failure = STOPPED.get(result.status, "its `partial` command did not give the same answer")
            return {"certifier": checker.name, "partial": True, "failure": failure}
        return self._first_move(output, answer, checker)

    def _first_move(self, output: Path | None, answer: str, checker: Program) -> Attempt:
        printed = output.read_bytes() if output else b""
        attempt, log = check_first_move(self._executor, self._call, printed, answer, checker)
        self._log += log
        self._note_disturbance(attempt.pop("not_final", ""))
        return attempt
