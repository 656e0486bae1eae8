"""The league's two uses of the certifier. Each works in processes of its own, within a budget, and leaves no file."""

import functools
from dataclasses import dataclass

from qbf_gallery.certificates.outcome import Outcome


@dataclass(frozen=True)
class Budget:
    seconds: float
    mebibytes: int | None = None  # None for all of the machine's memory


def check(formula: bytes, content: bytes, name: str, budget: Budget) -> Outcome:
    # These are slow to import, and the server's own process does without them.
    from qbf_gallery.certificates import jobs
    from qbf_gallery.execute import machine
    from qbf_gallery.execute.checker import Checker

    with Checker() as checker:
        # The checker's process deletes its home even if this one is killed.
        formula_file, certificate_file = checker.folder.with_name("formula"), checker.folder.with_name("certificate")
        formula_file.write_bytes(formula)
        certificate_file.write_bytes(content)
        job = functools.partial(jobs.check, formula_file, certificate_file, name)
        return checker.do(job, budget.seconds, budget.mebibytes or machine.memory_mib()).finding.outcome


def seek(formula: bytes, budget: Budget) -> tuple[Outcome, bytes | None]:
    """The outcome and, if that is valid, the certificate."""
    from qbf_gallery.execute.seeking import seek_evidence

    sought = seek_evidence(formula, budget.seconds, budget.mebibytes)
    return sought.outcome, sought.evidence
