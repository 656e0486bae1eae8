"""What a run's record says about one attempt to certify its answer."""

from pathlib import Path
from typing import Any

from qbf_gallery.certificates.outcome import Outcome
from qbf_gallery.statuses import Status
from qbf_gallery.store.objects import Objects

Attempt = dict[str, Any]
"""The columns of `certificates.csv`; `proves`, if our checker accepted the evidence; and `refuted`."""

STOPPED: dict[str, str] = {Status.TIMEOUT: "out of time", Status.MEMOUT: "out of memory"}
_LONGEST_REASON = 500


def attempt_of(outcome: Outcome, evidence: Path | None, answer: str, objects: Objects) -> Attempt:
    """Valid evidence goes into the store."""
    attempt: Attempt = {
        "reason": outcome.reason[:_LONGEST_REASON],
        "proof_steps": outcome.proof_steps,
        "needed_steps": outcome.needed_steps,
        "certificate_gates": outcome.certificate_gates,
        "extracted": outcome.stage == "validation",
    }
    if outcome.status == "valid" and evidence:
        return attempt | {
            "extracted": True,
            "proves": outcome.proves,
            "certified": outcome.proves == answer,
            "certificate": objects.put_file(evidence),
            "certificate_bytes": evidence.stat().st_size,
            "failure": "" if outcome.proves == answer else "it proves the opposite",
        }
    if outcome.status == "undecided" and outcome.reason in STOPPED.values():
        return attempt | {"failure": outcome.reason, "reason": ""}
    return attempt | {"failure": f"{outcome.status} ({outcome.stage})"}


def log_line(attempt: Attempt) -> bytes:
    verdict = f"{attempt['failure']} {attempt['reason']}".strip()
    return f"[certificate by {attempt['certifier']}: {verdict}]\n".encode()
