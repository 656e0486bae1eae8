"""The steps that derive a set without running anything. Each leaves the rows that are already dropped as they are."""

import fnmatch
import hashlib
from collections import defaultdict
from collections.abc import Mapping

from qbf_gallery.edition.sets import Filter, Sample
from qbf_gallery.edition.values import Bounds
from qbf_gallery.sets.members import Member, dropped, included


def union(parents: Mapping[str, list[Member]]) -> list[Member]:
    """Different formulas of one name are told apart by the names of their sets."""
    versions: dict[str, set[str]] = defaultdict(set)
    for table in parents.values():
        for member in included(table):
            versions[member["formula"]].add(member["input"])
    united: dict[str, Member] = {}
    for parent, table in parents.items():
        for member in included(table):
            name = member["formula"]
            while len(versions.get(name, ())) > (name == member["formula"]):
                name = f"{parent}/{name}"
            if name not in united or (member.get("answer") and not united[name].get("answer")):
                united[name] = {**member, "formula": name, "reason": ""}
    return list(united.values())


def deduplicated(table: list[Member]) -> list[Member]:
    """The first copy with a known answer stays, or else the first."""
    kept: dict[str, Member] = {}
    for member in sorted(included(table), key=lambda member: (not member.get("answer"), member["formula"])):
        kept.setdefault(member["content"], member)
    return [
        member
        if not member["included"] or (first := kept[member["content"]]) is member
        else dropped(member, f"duplicate of {first['formula']}")
        for member in table
    ]


def filtered(table: list[Member], wanted: Filter) -> list[Member]:
    return [dropped(m, reason) if m["included"] and (reason := _objection(m, wanted)) else m for m in table]


def _objection(member: Member, wanted: Filter) -> str:
    def matches(text: str, patterns: list[str]) -> bool:
        return text in patterns or any(fnmatch.fnmatchcase(text, pattern) for pattern in patterns)

    if matches(member["formula"], wanted.exclude) or matches(member["family"], wanted.exclude):
        return "filter: excluded by name"
    for key, condition in wanted:
        value = member.get(key)
        if not condition or key == "exclude":
            continue
        if isinstance(condition, Bounds):
            passes = value is not None and value in condition
        else:
            passes = matches(value or "", [condition] if isinstance(condition, str) else condition)
        if not passes:
            return f"filter: {key} is {'unknown' if value in (None, '') else value}"
    return ""


def sampled(table: list[Member], sample: Sample, seed: int) -> list[Member]:
    """The union of the samples. A formula's draw depends on its name and the seed, and on nothing else."""
    drawn: dict[str, list[int]] = defaultdict(list)
    for number in range(1, sample.repeat + 1):
        families: dict[str, list[tuple[bytes, str]]] = defaultdict(list)
        for member in included(table):
            lot = hashlib.sha256(f"{seed} {number} {member['formula']}".encode()).digest()
            families[member["family"]].append((lot, member["formula"]))
        # Drawing by relative place within its family gives each family its proportion of `count`.
        places = sorted(
            ((place + 0.5) / len(lots), lot, name)
            for lots in families.values()
            for place, (lot, name) in enumerate(sorted(lots)[: sample.per_family])
        )
        for *_, name in places[: sample.count]:
            drawn[name].append(number)

    def decided(member: Member) -> Member:
        if member["formula"] not in drawn:
            return dropped(member, "not drawn")
        numbers = {"samples": " ".join(map(str, drawn[member["formula"]]))} if sample.repeat > 1 else {}
        return {**member, **numbers, "reason": "drawn"}

    return [decided(member) if member["included"] else member for member in table]
