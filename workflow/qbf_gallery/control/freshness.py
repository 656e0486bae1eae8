"""Whether a rule's output is still what the edition, its tools, the store and our code would give.

Snakemake compares the times of files. That would miss a tool that is replaced by an older file, or a results folder
that is copied without .snakemake/. So each step notes a hash of what its output was made from, and these are compared.
"""

import functools
import shutil
from pathlib import Path

from qbf_gallery.admission.manifests import is_ready
from qbf_gallery.edition.renaming import under_todays_names
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.plan import parts
from qbf_gallery.plan.parts import DISPUTES, Part, Scope
from qbf_gallery.sets.deriving import is_read
from qbf_gallery.sourcecode import code_hash
from qbf_gallery.store.store import Store
from qbf_gallery.tools.programs import Program

SUMMARY, TABLES, REPORT, ARCHIVE = "summary.json", "work/published.json", "report/index.html", "archive.tar.zst"


def source_table(name: str) -> str:
    return f"sets/{name}/source.csv"


def formulas_table(name: str) -> str:
    return f"sets/{name}/formulas.csv"


def ranking_table(name: str) -> str:
    return f"tracks/{name}/ranking.csv"


def manifest_file(label: str) -> str:
    return f"tools/{label}/manifest.json"


def tool_labels(resolved: Resolved) -> dict[str, str]:
    """The name of the `try_tool` job of each single program, by its identity."""
    labels: dict[str, str] = {}
    for (_, key), program in resolved.programs.items():
        for leaf in program.leaves():
            label = parts.label_of(leaf.name if key == "command" else f"{leaf.name} {key}")
            labels.setdefault(leaf.identity, label)
    return labels


def all_outputs(resolved: Resolved) -> list[str]:
    """Each output that can be out of date. Of the tables of one job, one stands for all."""
    edition = resolved.edition
    return [
        *map(manifest_file, tool_labels(resolved).values()),
        *map(source_table, resolved.sources),
        *(part.raw_table for part in parts.all_parts(edition)),
        *map(formulas_table, edition.sets),
        *map(ranking_table, edition.tracks),
        *(SUMMARY, TABLES, REPORT, ARCHIVE),
    ]


class Origins:
    """For each output, named by its path below the results, a hash of all that it would be made from now."""

    def __init__(self, resolved: Resolved, store: Store) -> None:
        self._resolved, self._store, self._results = resolved, store, store.folder.parent
        self._described = resolved.to_json()
        self._labels = {manifest_file(label): identity for identity, label in tool_labels(resolved).items()}
        self._parts = {part.raw_table: part for part in Scope.of(resolved.edition).parts(resolved.edition)}
        self._sources = {source_table(name): signature for name, signature in resolved.sources.items()}
        self._of_part = functools.cache(self._part_origin)

    def of(self, output: str) -> str:
        if output in self._parts:
            return self._of_part(self._parts[output])
        return self._labels.get(output) or self._sources.get(output) or self._whole

    def _part_origin(self, part: Part) -> str:
        edition, keys = self._resolved.edition, self._described["edition"]
        shared = {key: value for key, value in keys.items() if key not in ("sets", "tracks", "citation", "report")}
        tools = [
            [use, self._resolved.programs[use].identity, self._described["tools"][use[0]]]
            for use in parts.commands(edition, part)
        ]
        parents = [self._of_part(parent) for parent in parts.parents(edition, part)]
        sources = parents if parents else self._resolved.sources[part.name]
        return fingerprint(code_hash(), shared, keys[part.kind][part.name], tools, sources, len(self._store.reruns()))

    @functools.cached_property
    def _whole(self) -> str:
        """Verdicts compare the answers of all tracks, so they and all that follows them depend on everything."""
        resolved = self._resolved
        edition = [self._described[key] for key in ("edition", "tools", "sources", "version", "parent")]
        programs = [[*use, program.identity] for use, program in resolved.programs.items()]
        settler = resolved.settler and resolved.settler.identity
        return fingerprint(code_hash(), edition, programs, settler, self._store.signature())

    def _note(self, output: str) -> Path:
        return self._results / "work" / "origins" / f"{fingerprint(output)}.json"

    def note(self, output: str) -> None:
        write_json(self._note(output), {"output": output, "origin": self.of(output)})

    def forget(self, output: str) -> None:
        self._note(output).unlink(missing_ok=True)

    def hold(self, output: str) -> bool:
        """Whether the output is there, and was made from what it would be made from now."""
        if not (self._results / output).exists() or not self._note(output).exists():
            return False
        return read_json(self._note(output))["origin"] == self.of(output)


def note_journals(store: Store) -> None:
    """Remember the runs on which the raw tables rest. More may come, but none of these may change or go."""
    seen = {path.name: _size_and_time(path) for path in store.journals()}
    write_json(store.folder.parent / "work" / "origins" / "journals.json", seen)


def _size_and_time(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def store_has_only_grown(store: Store) -> bool:
    path = store.folder.parent / "work" / "origins" / "journals.json"
    then = read_json(path) if path.exists() else {}
    now = {journal.name: _size_and_time(journal) for journal in store.journals()}
    return all(name in now and (now[name] == seen or now[name][0] > seen[0]) for name, seen in then.items())


def forget_all(results: Path) -> None:
    shutil.rmtree(results / "work" / "origins", ignore_errors=True)


class Freshness:
    """Which outputs one start of the workflow must make again."""

    def __init__(self, resolved: Resolved, store: Store, scope: Scope) -> None:
        self._resolved, self._store, self._origins = resolved, store, Origins(resolved, store)
        self.store_is_intact = store_has_only_grown(store)
        edition = resolved.edition
        own = scope.parts(edition)
        labels = tool_labels(resolved)
        self.tools: dict[str, Program] = {}
        """The single programs that these parts start, by their manifests."""
        self.needs: dict[Part, list[str]] = {}
        """The outputs that each part is made from."""
        for part in own:
            leaves = resolved.leaves(parts.commands(edition, part))
            tools = {manifest_file(labels[identity]): leaf for identity, leaf in leaves.items()}
            sets = [parent.raw_table for parent in parts.parents(edition, part)] or [source_table(part.name)]
            self.needs[part] = [*sets, *tools]
            self.tools |= tools
        needed = {output for outputs in self.needs.values() for output in outputs}
        self.needs[DISPUTES] = [part.raw_table for part in own if part.raw_table not in needed]

        sources = {source_table(name): name for name in scope.sets if not edition.sets[name].parents}
        outputs = [*sources, *self.tools, *(part.raw_table for part in own)]
        self._stale = {output for output in outputs if not self._holds(output)}
        self._stale |= {output for output, program in self.tools.items() if not is_ready(store, program)}
        if self._stale or not self._holds(SUMMARY):
            # Stored formulas matter only if there is work to do, and it takes a while to look for each.
            self._stale |= {output for output, name in sources.items() if not is_read(store, resolved, name)}
        for part in own:
            if not self._stale.isdisjoint(self.needs[part]):
                self._stale.add(part.raw_table)
        self._early = set(outputs)

    def _holds(self, output: str) -> bool:
        return self.store_is_intact and self._origins.hold(output)

    def is_stale(self, output: str) -> bool:
        if output in self._early:
            return output in self._stale
        return bool(self._stale) or not self._holds(output)


def is_finished(resolved: Resolved, store: Store) -> bool:
    """Whether all tables of the whole edition are up to date."""
    edition, origins = resolved.edition, Origins(resolved, store)
    outputs = [SUMMARY, TABLES, *map(formulas_table, edition.sets), *map(ranking_table, edition.tracks)]
    if not store_has_only_grown(store) or not all(map(origins.hold, outputs)):
        return False
    return all(rerun.get("finished") for rerun in under_todays_names(store.reruns(), resolved) if "track" in rerun)
