"""What certifying or checking found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Answer = Literal["sat", "unsat"]


@dataclass(frozen=True)
class Outcome:
    status: Literal["valid", "invalid", "unreadable", "undecided"]
    proves: Answer | None = None
    """Given only if the status is valid."""
    reason: str = ""
    stage: Literal["formula", "solving", "proof", "extraction", "validation"] = "validation"
    proof_steps: int | None = None
    needed_steps: int | None = None
    trace_bytes: int | None = None
    certificate_gates: int | None = None
    refuted: bool = False
    """Whether a counterexample or an illegal dependency shows that the functions are wrong.

    Evidence can also be invalid because it follows a calculus or a convention that we do not know.
    """


Progress = Callable[[Outcome], None]
"""Takes what the outcome is if the work is cut short from now on."""


class InvalidError(Exception):
    """A proof or a certificate can be read, but does not prove what it claims."""


class RefutedError(InvalidError):
    """Functions have a counterexample, or read what they may not."""
