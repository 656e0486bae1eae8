"""Sentences on tools that ran without a sandbox or a watch, for the terminal and the report's first screen."""

from collections import defaultdict
from typing import Any

from qbf_gallery.admission.manifests import read_manifest
from qbf_gallery.verdicts.case import Case

_MOST_NAMES = 5


def sandbox_doubts(case: Case) -> list[dict[str, Any]]:
    resolved = case.replay.resolved
    concerned: dict[tuple[str, str], set[str]] = defaultdict(set)
    for (name, _), program in resolved.programs.items():
        for leaf in program.leaves():
            manifest = read_manifest(case.replay.store, leaf)
            for what, reason in manifest.get("lacking", {}).items():
                concerned[what, reason].add(name)
            if reason := manifest.get("measured_again"):
                concerned["format", reason].add(name)
    doubts = []
    for (what, reason), tools in sorted(concerned.items()):
        names = ", ".join(sorted(tools)[:_MOST_NAMES])
        if len(tools) > _MOST_NAMES:
            names += f" and {len(tools) - _MOST_NAMES:,} more"
        texts = {
            "sandbox": f"No sandbox for {names}: {reason}. Such runs can read and change whatever the organiser can.",
            "watch": f"The files that {names} opened are unknown: {reason}. Only those that the edition names count.",
            "format": f"The runs of {names} from store format 1 were measured again: {reason}.",
        }
        doubts.append({"text": texts[what], "tracks": None, "link": "", "grave": what == "watch"})
    return doubts
