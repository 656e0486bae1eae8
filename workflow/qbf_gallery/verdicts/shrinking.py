"""Shrink the formula of a discrepancy folder for as long as two solvers disagree on it, or its tool crashes."""

from pathlib import Path
from typing import Any

from qbf_gallery.admission.proofs import proof_program
from qbf_gallery.edition.references import nearest
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute.single import single_runs
from qbf_gallery.files import read_json, write_bytes
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.formulas.oddities import written
from qbf_gallery.formulas.reading import read
from qbf_gallery.formulas.shrinking import shrink
from qbf_gallery.fuzzing.files import shrink_file
from qbf_gallery.fuzzing.subject import Subject
from qbf_gallery.statuses import Verdict
from qbf_gallery.tools.model import catalogue
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.provision import provide


def shrink_discrepancy(folder: Path, names: list[str] | None, seconds: float) -> str:
    """Write shrunk.<format> into the folder, and say what came of it."""
    judged = folder.resolve().parents[1] / "work" / "judged.json"
    if not (folder / "case.json").is_file() or not judged.is_file():
        raise InputError(f"{folder} is not one of the folders in results/<name>/discrepancies")
    case, resolved = read_json(folder / "case.json"), Resolved.from_json(read_json(judged))
    if "crashed" in case:
        return _shrink_crash(folder / case["formula"], case["crashed"], resolved, seconds, names)
    reading = read(folder / case["formula"])
    programs = [_program(resolved, name) for name in names or _opponents(case, reading.format)]
    limit = min(seconds, max((run["time"] for run in case["runs"]), default=seconds))
    with single_runs() as executor:

        def answers(data: bytes) -> list[str]:
            return [executor.run(program, data, reading.format, limit).answer for program in programs]

        def disagree(draft: Draft) -> bool:
            return set(answers(written(draft))) == {"sat", "unsat"}

        given = Draft.of(reading.formula)
        if not disagree(given):
            raise GalleryError(
                f"{' and '.join(p.name for p in programs)} do not disagree on it now; try other --solvers"
            )
        small = shrink(given, disagree, seconds)
        data = written(small)
        said = [f"{program.name} says {answer}" for program, answer in zip(programs, answers(data), strict=True)]
    path = folder / f"shrunk.{reading.format}"
    write_bytes(path, data)
    before, after = given.literal_count(), small.literal_count()
    return f"{path}: {after:,} of {before:,} literals are left; {' and '.join(said)}"


def _shrink_crash(
    path: Path, crashed: dict[str, str], resolved: Resolved, seconds: float, names: list[str] | None
) -> str:
    if names:
        raise InputError(f"{path.parent} is about a crash, so --solvers does not apply")
    name, key = crashed["tool"], crashed["command"]
    if (name, key) not in resolved.programs:
        raise InputError(f"the edition has no tool {name} any more; try `shrink {path} --tool TOOL`")
    program = resolved.programs[name, key]
    if key != "command":
        program = proof_program(key, lambda use: resolved.programs.get((name, use)) or resolved.programs[name, key])
    subject = Subject({"command": program}, resolved.edition.all_tools[name].base or name, {})
    return shrink_file(path, subject, seconds, None, path.with_stem("shrunk"))


def _opponents(case: dict[str, Any], format: str) -> list[str]:
    """The suspect, and one that contradicts it. Where none has, a solver of the catalogue stands in."""
    for suspect in sorted(case["runs"], key=lambda run: run["verdict"] != Verdict.WRONG):
        others = [run["tool"] for run in case["runs"] if run["answer"] != suspect["answer"]]
        return [suspect["tool"], *others, "z3" if format == "dqdimacs" else "depqbf"][:2]
    raise InputError("no single run answered this formula; name two tools with --solvers")


def _program(resolved: Resolved, name: str) -> Program:
    own = {tool: program for (tool, _), program in reversed(resolved.programs.items())}
    if name not in own and name not in catalogue():
        raise InputError(f"there is no tool '{name}'{nearest(name, [*own, *catalogue()])}")
    return own.get(name) or provide(name)
