"""A fault that was found, and the folder that shows it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from qbf_gallery.files import write_bytes
from qbf_gallery.formulas.oddities import Standing, standing
from qbf_gallery.fuzzing.symptoms import Command, Kind, Observation, Symptom
from qbf_gallery.fuzzing.truth import Proof


def description(command: Command, symptom: Symptom, format: str, oddities: frozenset[str]) -> str:
    text = f"{symptom.kind} on {format}"
    if command.key != "command":
        text += f" from `{command.key}`"
    if oddities:
        text += f" [{', '.join(sorted(oddities))}]"
    return f"{text}: {symptom.detail}" if symptom.detail else text


@dataclass
class Fault:
    command: Command
    symptom: Symptom
    format: str
    original: bytes
    shrunk: Observation
    oddities: frozenset[str]
    """Those without which it does not show."""
    proof: Proof | None
    """For a wrong answer or a changed value, the evidence for the value of the shrunk formula."""
    count: int = 1
    """On how many formulas it has shown."""

    @property
    def is_unproved(self) -> bool:
        return self.proof is not None and not self.proof.answer

    @property
    def is_outside(self) -> bool:
        """Whether the standard excuses the tool."""
        standings = {standing(self.format, name) for name in self.oddities}
        return Standing.OUTSIDE in standings or (Standing.OPTIONAL in standings and self.symptom.kind == Kind.ERROR)

    def describe(self) -> str:
        return description(self.command, self.symptom, self.format, self.oddities)

    def evidence(self) -> str:
        if self.symptom.kind == Kind.PROOF:
            attempt = (self.shrunk.result.made or {})["attempts"][0]
            return f"The checker says: {attempt['failure']}: {attempt.get('reason', '')}"
        if self.proof is None:
            return ""
        if self.is_unproved:
            return "Another solver disagrees, but no certificate was found, so it is not proved who is right."
        return f"The formula is {self.proof.answer}, by {self.proof.method}."

    def write(self, parent: Path, notes: list[str]) -> Path:
        """The folder's name follows from the shrunk formula, so that another campaign does not replace it."""
        if self.is_outside:
            parent /= "outside-the-standard"
        elif self.is_unproved:
            parent /= "unproved"
        digest = hashlib.sha256(self.describe().encode() + self.shrunk.data).hexdigest()
        folder = parent / f"{self.symptom.kind.replace(' ', '-')}-{digest[:8]}"
        files = {f"formula.{self.format}": self.original, f"shrunk.{self.format}": self.shrunk.data}
        lines = [f"{self.command.program.name}: {self.describe()}", *notes, ""]
        lines.append(f"formula.{self.format} showed it first. All that follows is about shrunk.{self.format}.")
        if self.is_outside:
            lines.append("The tool need not accept such a file, and an edition would cleanse it first.")
        lines.append(self.evidence())
        if self.proof and self.proof.certificate:
            from qbf_gallery.certificates.evidence import extension

            name = f"certificate.{extension(self.proof.certificate)}"
            files[name] = self.proof.certificate
            lines.append(f"To check that: qbf-gallery check shrunk.{self.format} {name}")
        if self.shrunk.output:
            files[f"output.{self.format}"] = self.shrunk.output
        log = self.shrunk.result.log.replace(f"formula.{self.format}".encode(), f"shrunk.{self.format}".encode())
        files["README.txt"] = "\n".join(lines).rstrip().encode() + b"\n\n" + log
        for name, data in files.items():
            write_bytes(folder / name, data)
        return folder
