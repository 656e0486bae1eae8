"""Which tools share their code. They share their bugs too, so their agreement shows nothing."""

from qbf_gallery.admission.manifests import read_manifest
from qbf_gallery.replay import Replay
from qbf_gallery.tools.programs import Program


def bases(replay: Replay) -> dict[str, str]:
    """For each tool, the solver of which it is a variant, or itself.

    Two names for one build have one base, whatever the edition says. So have two commands that run the same files
    with other options, unless the edition gives both a `base`.
    """
    tools = replay.edition.all_tools
    by_build: dict[str, str] = {}
    by_files: dict[frozenset[str], str] = {}
    found: dict[str, str] = {}
    declared_first = sorted(replay.resolved.programs.items(), key=lambda pair: not tools[pair[0][0]].base)
    for (name, _), program in declared_first:
        base = found.get(name) or tools[name].base or name
        if files := _files(replay, program):
            first_with_these_files = by_files.setdefault(files, base)
            if not tools[name].base:
                base = first_with_these_files
        found.setdefault(name, by_build.setdefault(program.identity, base))
    return found


def stages(replay: Replay) -> dict[str, list[str]]:
    """For each tool that is made of others, their names."""
    tools = replay.edition.all_tools

    def within(name: str) -> list[str]:
        return [inner for stage in tools[name].stages for inner in (stage.tool, *within(stage.tool))]

    return {name: within(name) for name, _ in replay.resolved.programs if tools[name].stages}


def _files(replay: Replay, program: Program) -> frozenset[str]:
    """The hashes of a single program's own files."""
    if program.parts:
        return frozenset()
    return frozenset(digest for _, digest in read_manifest(replay.store, program).get("files", ()))
