"""Start a program on a file in the scratch folder, and read what became of it."""

import math
import os
import re
import shlex
import signal
import time
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute import machine
from qbf_gallery.execute.fairness import KILLED_FOR_MEMORY, KILLED_FROM_OUTSIDE, LOADER_FAILURE, Fairness, start_failure
from qbf_gallery.execute.privacy import Censor
from qbf_gallery.execute.sandbox.sandboxes import Sandboxes
from qbf_gallery.execute.supervision import Measurement, Supervisor, usual_patience
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import pattern_key
from qbf_gallery.tools.programs import Program

# A text that ends in a newline must be the whole line, so that a statistic such as "SAT calls: 12" is no answer.
USUAL_LINES = {
    "sat": (b"s cnf 1 ", b"s cnf 1\n", b"s SATISFIABLE\n", b"SAT\n", b"r SAT\n", b"s TRUE\n"),
    "unsat": (b"s cnf 0 ", b"s cnf 0\n", b"s UNSATISFIABLE\n", b"UNSAT\n", b"r UNSAT\n", b"s FALSE\n"),
}
_USUAL = [line for lines in USUAL_LINES.values() for line in lines]
_NO_MEMORY = re.compile(rb"bad_alloc|out of memory|Memory(Error|Exception)|memory allocation of \d+ bytes failed", re.I)
STANDARD_ERROR = b"[standard error]\n"


class Outcome(NamedTuple):
    status: Status
    answer: str
    cause: str
    measurement: Measurement
    log: bytes
    not_final: str = ""
    scratch_mib: int = 0
    statistics: dict[str, str] | None = None


class Interrupted(GalleryError):
    """The run ended by a signal that is usually sent from outside, and which we did not send."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.cause)
        self.outcome = outcome


class NotStarted(GalleryError):
    """A wrapper or the system's loader could not start a program. That may be so on this formula only."""

    def __init__(self, program: Program, message: str) -> None:
        super().__init__(message)
        self.program = program


class Starter:
    def __init__(self, supervisor: Supervisor, quota_mib: int, store: Path | None = None) -> None:
        self.supervisor = supervisor
        self.quota_mib = quota_mib
        self.deadline = math.inf
        """The moment, by `time.monotonic`, when the job must end. No run waits for its core beyond it."""
        self.is_parallel = False
        """Whether the run has been promised several cores."""
        self.seed = 1
        """What `{seed}` stands for: the number of the repetition, which is part of a run's key."""
        self.known_to_start: set[str] = set()
        """The identities of tools that start on this machine. If one then does not, that is its run's error."""
        self.sandboxes = Sandboxes(supervisor, store)
        self._censors: dict[str, Censor] = {}
        self._machine_mib = machine.memory_mib()
        self._fairness = Fairness(supervisor.folder.parent)

    def start(
        self,
        program: Program,
        files: dict[str, str],
        seconds: float,
        memory_mib: int,
        makes: str = "",
        quota_mib: int = 0,
    ) -> Outcome:
        """`files` gives each placeholder's file; the one that it `makes` is its standard output if it is not named."""
        values = {name: f"{self.supervisor.folder}/{file}" for name, file in files.items()}
        values |= {
            "time": str(math.ceil(seconds)),
            "memory": str(memory_mib),
            "seed": str(self.seed),
            "cores": str(len(os.sched_getaffinity(0))),
        }
        argv = [program.argv[0], *(filled(word, values) for word in program.argv[1:])]
        stdin = "" if program.mentions("input") else files["input"]
        stdout = files[makes] if makes and not program.mentions(makes) else ""
        watch = [line.encode() for line in program.lines.values()] or _USUAL
        patterns = list(program.statistics.values())
        patience = max(seconds + 1, min(usual_patience(seconds), self.deadline - time.monotonic()))
        quota = (quota_mib or self.quota_mib) + os.stat(values["input"]).st_size / 2**20
        memory = min(memory_mib, self._machine_mib)
        request = (argv, program.variables, seconds, memory, quota, stdin, stdout, watch, patterns, patience)
        measured = self.sandboxes.run(program, lambda supervisor: supervisor.run(*request))
        if measured.stopped == "memout" and memory < memory_mib:
            raise GalleryError(
                f"a run of {program.name} needs more than the {memory:,} MiB that this machine can give, which is "
                f"less than its limit of {memory_mib:,} MiB. Lower the limit, or use a larger machine."
            )
        if measured.stopped != "quota":
            self._check_disk(measured)
        outcome = self._outcome(program, measured, seconds, quota_mib, bool(stdout))
        outcome = outcome._replace(log=self._log(program, argv, stdin, stdout, outcome))
        if measured.exit_code in KILLED_FROM_OUTSIDE and outcome.status == Status.ERROR:
            time.sleep(0.5)  # If the whole job is being ended, our own signal comes now.
            raise Interrupted(outcome)
        return outcome

    def _outcome(
        self, program: Program, measured: Measurement, seconds: float, own_quota_mib: int, redirected: bool
    ) -> Outcome:
        """Everything but the log."""
        censor = self.censor(program)
        status, answer, cause = _read(program, measured, own_quota_mib or self.quota_mib, redirected)
        hidden = self._missed_path(status)
        if status == Status.ERROR and not hidden and (said := start_failure(measured)):
            if program.identity not in self.known_to_start:
                raise NotStarted(program, _why_not_started(program, said))
            cause = f"could not start a program: {censor(said).decode(errors='replace')[-300:]}"
        not_final = "" if answer else self._fairness.doubt(program, measured, status, seconds)
        if self.is_parallel and status == Status.TIMEOUT and measured.crowded_out_s > 0.1 * measured.cpu_s:
            not_final = not_final or "other programs used some of its cores"
        if hidden and (status != Status.UNKNOWN or program.kind == "solver"):
            name = censor(os.fsencode(hidden)).decode(errors="replace")
            not_final = not_final or f"the sandbox hid {name} from it; if that is part of the tool, name it in `files`"
        if not_final.startswith(KILLED_FOR_MEMORY) and measured.exit_code in KILLED_FROM_OUTSIDE:
            status, cause = Status.MEMOUT, KILLED_FOR_MEMORY
        statistics = {
            pattern_key(pattern): censor(measured.statistics.get(pattern, "").encode()).decode(errors="replace")
            for pattern in program.statistics.values()
        }
        # A quota that the caller gave belongs to the call's identity. Only the edition's `scratch` can be raised later.
        scratch_mib = self.quota_mib if measured.stopped == "quota" and not own_quota_mib else 0
        return Outcome(status, answer, cause, measured, b"", not_final, scratch_mib, statistics or None)

    def _missed_path(self, status: Status) -> str:
        """What the sandbox hid from the last run, if that may be why it gave no answer."""
        denied = self.sandboxes.denied
        if status in (Status.ERROR, Status.UNKNOWN):
            return denied
        # A script may fall back on a slower way. Asking about a folder, as `ls -l` does, is no sign of that.
        return denied if status in (Status.TIMEOUT, Status.MEMOUT) and os.path.isfile(denied) else ""

    def _log(self, program: Program, argv: list[str], stdin: str, stdout: str, outcome: Outcome) -> bytes:
        censor, measured = self.censor(program), outcome.measurement
        shown = shlex.join([os.path.basename(argv[0]), *(os.fsdecode(censor(os.fsencode(word))) for word in argv[1:])])
        shown += (f" < {stdin}" if stdin else "") + (f" > {stdout}" if stdout else "")
        log = b"$ " + os.fsencode(shown) + b"\n" + _ended(censor.stream(measured.stdout))
        if measured.stderr:
            log += STANDARD_ERROR + _ended(censor.stream(measured.stderr))
        return log + f"[{outcome.answer or outcome.cause or outcome.status}]\n".encode()

    def censor(self, program: Program) -> Censor:
        if program.identity not in self._censors:
            self._censors[program.identity] = Censor(program, self.supervisor.folder)
        return self._censors[program.identity]

    def _check_disk(self, measured: Measurement) -> None:
        """Whatever a run has made of a full disk, it is not the tool's result."""
        disk = os.statvfs(self.supervisor.folder.parent)
        said = re.search(rb"Disk quota exceeded|No space left on device", measured.stderr)
        if said or disk.f_bavail * disk.f_frsize < 1 << 20:
            raise GalleryError(
                f"the disk of {self.supervisor.folder.parent.parent} is full. Free it, set TMPDIR, or set "
                "the edition's `scratch` (and any `trace_limit`) below what it has free."
            )


def _why_not_started(program: Program, said: bytes) -> str:
    advice = 'A run starts in an empty folder, so a script finds its own files with "$(dirname "$0")".'
    if LOADER_FAILURE.search(said):
        advice = "It needs a library or a system that this machine lacks. Build it there, or keep to other nodes."
    text = said.decode(errors="replace")
    return f"tool {program.name} could not start its program on {os.uname().nodename}: {text}. {advice}"


def filled(word: str, values: dict[str, str]) -> str:
    return re.sub(r"(?<!\$)\{(\w+)\}", lambda match: values.get(match[1], match[0]), word) if "{" in word else word


def _ended(text: bytes) -> bytes:
    return text if text.endswith(b"\n") or not text else text + b"\n"


def _read(program: Program, measured: Measurement, quota_mib: int, redirected: bool) -> tuple[Status, str, str]:
    """Status, answer and cause. `unknown` is a clean end without an answer."""
    if measured.stopped == "quota":
        return Status.ERROR, "", f"wrote more than its {quota_mib:,} MiB of scratch space"
    if measured.stopped == "starved":
        return Status.TIMEOUT, "", ""
    if measured.stopped:
        return Status(measured.stopped), "", ""
    code = measured.exit_code or 0
    if code and code == program.exit_codes.get("unknown"):
        return Status.UNKNOWN, "", ""
    by_code = next((answer for answer in ("sat", "unsat") if program.exit_codes.get(answer) == code), "")
    lines = {answer: (line.encode(),) for answer, line in program.lines.items()} or USUAL_LINES
    said = [answer for answer, texts in lines.items() if measured.lines.intersection(texts)]
    if not program.lines and len(said) > 1:
        said = []  # These are the answers of its inner solvers, so the exit code decides.
    if code and not by_code:
        if _NO_MEMORY.search(measured.stderr[-1000:] + measured.stdout[-300:]):
            return Status.MEMOUT, "", "an allocation failed"
        name = signal.strsignal(-code) if code < 0 else ""
        return Status.ERROR, "", f"ended by signal {-code} ({name})" if name else f"exit code {code}"
    if len(said) > 1:
        return Status.ERROR, "", "printed both answers"
    if said and by_code and said != [by_code]:
        return Status.ERROR, "", f"exit code {code} means {by_code}, but the output says {said[0]}"
    if by_code or (said and program.lines):
        return Status.SOLVED, by_code or said[0], ""
    if said and program.kind == "solver" and not redirected:
        return (
            Status.ERROR,
            "",
            f"the output says {said[0]}, but the exit code is 0; if it answers by text, set `lines`",
        )
    return Status.UNKNOWN, "", ""
