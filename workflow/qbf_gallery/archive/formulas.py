"""Derive again what an archive says about its formulas: their statistics, generators' answers and conversions."""

import functools
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from qbf_gallery.archive.comparing import Findings
from qbf_gallery.archive.opening import Opened
from qbf_gallery.edition.model import Edition
from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.facts import remember
from qbf_gallery.execute.transforming import remade
from qbf_gallery.files import read_json
from qbf_gallery.formulas.conversion import TARGETS
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.generators import registry
from qbf_gallery.sets.deriving import listing_path
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Record, Runs
from qbf_gallery.tools.programs import Program, converter

Facts = Mapping[str, Any]


class FormulaChecks:
    def __init__(self, archive: Opened, findings: Findings) -> None:
        self._archive, self._findings = archive, findings
        self._objects = archive.store.objects
        self._facts = functools.cache(self._read)

    def differences(self, runs: Runs) -> Iterator[str]:
        resolved = self._archive.resolved
        for name in resolved.sources:
            rows = read_json(listing_path(self._archive.store, resolved, name))
            yield from self._generators_answers(name, rows)
            for row in rows:
                if row.get("input") and not row["included"]:
                    yield f"{row['formula']} was read, but is left out of the set {name}"
                elif row.get("input"):
                    yield from self._statistics(f"{row['formula']} of the set {name}", row["sha256"], row)
        converters = _converters(resolved.edition)
        for record in runs:
            if record.made and (record.status == Status.CONVERTED or record.tool in converters):
                if record.tool in converters and not _follows_recipe(record, converters[record.tool]):
                    yield f"the output of the run {record.log} is not what its converter makes"
                    continue
                yield from self._conversion(record.input, record.made)
            if record.made and record.made.get("format", "smt2") != "smt2":
                yield from self._statistics(f"the output of the run {record.log}", record.made["input"], record.made)
        self._findings.notes.append(f"Derived again: the statistics of {self._facts.cache_info().currsize:,} formulas.")

    def _read(self, file: str, format: str) -> Facts:
        reading = parse(self._objects.get(file), f"formula.{format}")
        return {**remember(reading, None), "repairs": "; ".join(reading.repairs)}

    def _statistics(self, name: str, file: str, stated: Facts) -> Iterator[str]:
        if file not in self._objects:  # It is withheld or intermediate, and other checks see to that.
            return
        try:
            facts = self._facts(file, stated["format"])
        except FormulaError as error:
            yield from self._findings.by_other_rules(f"{name} is refused: {error.reason}")
            return
        except GalleryError:  # The object is damaged, which is reported with the other objects.
            return
        differing = [key for key, value in facts.items() if stated.get(key, value) != value]
        for key in differing:
            text = f"{name} has {key} {facts[key]}, and not {stated[key]}"
            # Another release may cleanse or hash a file differently, but it counts the same variables.
            by_rules = key in ("input", "repairs", "clause_set") or "repairs" in differing
            yield from self._findings.by_other_rules(text) if by_rules else [text]

    def _generators_answers(self, name: str, rows: list[Facts]) -> Iterator[str]:
        edition = self._archive.resolved.edition
        definition = edition.sets[name]
        seed = edition.seed if definition.seed is None else definition.seed
        answers = {
            hashlib.sha256(made.data).hexdigest(): made.answer or ""
            for generator in definition.generate
            for made in registry.generate(
                generator, definition.sizes or [], definition.parameters, definition.count, seed
            )
        }
        for row in rows:
            stated = row["answer"] if row.get("answer_source") == "generator" else ""
            what = f"{row['formula']} of the set {name}"
            if not definition.generate:
                if stated:
                    yield f"{what} has a generator's answer, but no generator"
            elif row["sha256"] not in answers:
                yield from self._findings.by_other_rules(f"{what} is not a formula that its generator makes")
            elif stated != answers[row["sha256"]]:
                text = f"{what} is {answers[row['sha256']] or 'unknown'} by its generator, not {stated or 'unknown'}"
                yield from [text] if stated else self._findings.by_other_rules(text)
        if len(rows) < len(answers):
            yield from self._findings.by_other_rules(f"the set {name} lacks formulas that its generators make")

    def _conversion(self, source: str, made: Facts) -> Iterator[str]:
        """Certificates and cross-examinations speak of a formula through its conversion, negation or scrambled copy."""
        if source not in self._objects:
            return
        try:
            _, output = remade(self._objects.get(source), source, made["recipe"])
        except GalleryError:  # as above
            return
        if hashlib.sha256(output).hexdigest() != made["input"]:
            yield from self._findings.by_other_rules(f"the formula {made['input'][:12]} does not come of {source[:12]}")


def _converters(edition: Edition) -> dict[str, Program]:
    """By identity, each converter whose output the edition looks up by that identity."""
    seeds = {edition.seed, *(own.seed for own in edition.sets.values() if own.seed is not None)}
    programs = [converter(negate=True)]
    programs += [converter(target=target) for target in TARGETS]
    programs += [converter(seed=seed) for seed in seeds]
    return {program.identity: program for program in programs}


def _follows_recipe(record: Record, program: Program) -> bool:
    """Whether the record's recipe is the converter's. A negation could otherwise pass for a conversion."""
    recipe = (record.made or {}).get("recipe", {})
    format = recipe.get("format")
    return record.status == Status.CONVERTED and recipe == {"format": format, "target": format, **program.settings}
