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
    refuted_for: Answer | None = None
    """The answer that refuted functions were meant to prove. None if they were tried for both."""

    def refutes(self, answer: str) -> bool:
        """Whether this answer's own certificate is refuted. Failed functions for the other answer agree with it."""
        return self.refuted and self.refuted_for in (None, answer)


Progress = Callable[[Outcome], None]
"""Takes what the outcome is if the work is cut short from now on."""


class InvalidError(Exception):
    """A proof or a certificate can be read, but does not prove what it claims."""


class RefutedError(InvalidError):
    """Functions have a counterexample, or read what they may not."""

    def __init__(self, reason: str, meant_for: Answer | None = None) -> None:
        super().__init__(reason)
        self.meant_for = meant_for
