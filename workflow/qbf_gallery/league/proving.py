"""The league's two calls into the certificates package. Each works in a process of its own, within a budget."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from qbf_gallery.certificates import certifying, checking, limits
from qbf_gallery.certificates.outcome import Outcome, Progress
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.tools.provision import find_depqbf


@dataclass(frozen=True)
class Budget:
    seconds: float
    mebibytes: int | None = None


def check(formula: Cnf | Circuit, content: bytes, name: str, budget: Budget) -> Outcome:
    return limits.within(budget.seconds, budget.mebibytes, lambda _: checking.check(formula, content, name))


def seek(formula: Cnf | Circuit, budget: Budget) -> tuple[Outcome, bytes | None]:
    """The outcome and, if that is valid, the certificate."""

    def work(progress: Progress) -> Outcome:
        outcome, certificate = certifying.certify(formula, certifying.solve(formula, find_depqbf, Path(scratch)))
        if certificate is not None:
            found.write_bytes(certificate)
        return outcome

    with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as scratch:
        found = Path(scratch, "certificate")
        outcome = limits.within(budget.seconds, budget.mebibytes, work)
        return outcome, found.read_bytes() if outcome.status == "valid" else None
