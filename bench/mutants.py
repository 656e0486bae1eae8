"""DepQBF with one line changed, for bench/fuzzing.py. A seed chooses the lines, so that nobody picks easy ones."""

import random
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.locations import ENVS

SOURCE = "depqbf-version-6.03/qdpll.c"
COMPILE = ["gcc", "-std=gnu11", "-O1", "-DNDEBUG", "-w"]
COMPILE += ["-Idepqbf-version-6.03/include", "-Inenofex-version-1.1", "-Ipicosat-960"]
# The functions on which an answer rests: cleaning up clauses, propagation, learning, backtracking and blocked clauses.
FUNCTIONS = re.compile(
    r"top_level_reduce|cleanup_constraint$|is_(clause|cube)_|\w*update_literal_watchers|find_watcher_pos|handle_detected"
    r"|has_constraint_spurious|propagate_variable|cover_by_assignment|get_initial_reason|qpup_(?!print|is_subseteq)"
    r"|generate_and_add_reason|backtrack|qbcp_qbce_find_(non_)?block|bcp$"
)
CHANGES = {" == ": " != ", " != ": " == ", " && ": " || ", " || ": " && ", " < ": " <= ", " > ": " >= ", "(!": "("}
TRIVIAL = {10: "p cnf 2 2\na 1 0\ne 2 0\n1 -2 0\n-1 2 0\n", 20: "p cnf 2 2\ne 1 0\na 2 0\n1 -2 0\n-1 2 0\n"}


class Mutant(NamedTuple):
    executable: Path
    change: str


def build(folder: Path, count: int, seed: int) -> tuple[Path, list[Mutant]]:
    """The unchanged solver and its mutants. What is in the folder already is not built again."""
    release = folder / "release" / "third_party"
    if not release.exists():
        recipe = (ENVS / "depqbf.post-deploy.sh").read_text().replace("\\\n", "")
        arguments = recipe.partition("qbf_gallery.tools.release")[2].split()[:2]
        subprocess.run([sys.executable, "-m", "qbf_gallery.tools.release", *arguments, release.parent], check=True)
    if not (release / "rest.o").exists():
        version = (release / "picosat-960/version.c.in").read_text().replace("@PICOSAT_VERSION_VAR@", "960")
        (release / "version.c").write_text(version)
        rest = [*release.glob("depqbf-version-6.03/qdpll_*.c"), "picosat-960/picosat.c", "version.c"]
        rest += [f"nenofex-version-1.1/{name}.c" for name in ("nenofex", "mem", "stack", "queue", "atpg")]
        subprocess.run([*COMPILE, "-r", "-o", "rest.o", *rest], cwd=release, check=True)
    lines = (release / SOURCE).read_text().splitlines(keepends=True)
    original = _compiled(release, lines, folder / "original")
    changes = list(_changes(release, lines))
    random.Random(seed).shuffle(changes)
    mutants: list[Mutant] = []
    for number, old in changes:
        changed = [*lines[: number - 1], lines[number - 1].replace(old, CHANGES[old], 1), *lines[number:]]
        executable = _compiled(release, changed, folder / f"line-{number}-{list(CHANGES).index(old)}")
        if executable.read_bytes() != original.read_bytes() and _works_at_all(executable):
            mutants.append(Mutant(executable, f"{number}: `{old.strip()}` to `{CHANGES[old].strip()}`"))
        if len(mutants) == count:
            break
    return original, mutants


def _changes(release: Path, lines: list[str]) -> Iterator[tuple[int, str]]:
    """Line numbers with the operator to change. The preprocessor tells which operators are compiled at all."""
    expanded = subprocess.run([*COMPILE, "-E", SOURCE], cwd=release, capture_output=True, text=True, check=True).stdout
    file, number, function = "", 0, ""
    for text in expanded.splitlines():
        if marker := re.match(r'# (\d+) "(.*)"', text):
            file, number = marker[2], int(marker[1])
            continue
        if file == SOURCE:
            if head := re.match(r"(\w+) \(", text):
                function = head[1]
            line = lines[number - 1]
            if FUNCTIONS.match(function) and not re.search(r"verbosity|trace|assert|/\*", line):
                yield from ((number, old) for old in CHANGES if old in line and old in text)
        number += 1


def _compiled(release: Path, lines: list[str], executable: Path) -> Path:
    if not executable.exists():
        command = [*COMPILE, "-o", executable, "rest.o", "-xc", "-", "-lm"]
        subprocess.run(command, cwd=release, input="".join(lines), text=True, check=True)
    return executable


def _works_at_all(executable: Path) -> bool:
    """A mutant that fails on the most trivial formulas needs no fuzzer."""
    try:
        return all(
            subprocess.run([executable], input=text, text=True, capture_output=True, timeout=5).returncode == code
            for code, text in TRIVIAL.items()
        )
    except subprocess.TimeoutExpired:
        return False
