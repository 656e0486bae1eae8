"""A move gives constant values to some of the winner's variables. If the winner still wins, it won before. Trusted."""

import re
from collections.abc import Sequence

from qbf_gallery.certificates.outcome import Answer, InvalidError
from qbf_gallery.errors import InputError
from qbf_gallery.formulas import prefix
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.substitution import assign

_V_LINE = re.compile(rb"^[ \t]*[Vv]((?:[ \t]+-?\d{1,9})+)[ \t\r]*$", re.MULTILINE)
_LINE_AFTER_ANSWER = re.compile(rb"^(?:UN)?SAT[ \t\r]*\n((?:[ \t]*-?\d{1,9}\b)++)[ \t\r]*$", re.MULTILINE)


def in_output(output: bytes) -> list[int]:
    """The literals of a solver's `V` lines, or of the bare line that Qute prints after its answer."""
    lines = _V_LINE.findall(output) or _LINE_AFTER_ANSWER.findall(output)
    return sorted({int(word) for line in lines for word in re.findall(rb"-?\d+", line)} - {0})


def first_block(cnf: Cnf, answer: str) -> set[int]:
    """The variables of the first move. There are none if the loser moves first."""
    if not cnf.blocks or (cnf.blocks[0].quantifier == "e") != (answer == "sat"):
        return set()
    return set(cnf.blocks[0].variables.tolist())


def to_text(literals: Sequence[int]) -> bytes:
    return " ".join(map(str, [*literals, 0])).encode() + b"\n"


def from_text(text: bytes, name: str) -> list[int]:
    words = text.split()
    if words[-1:] != [b"0"] or not all(re.fullmatch(rb"-?[1-9]\d{0,8}", word) for word in words[:-1]):
        raise InputError(f"{name}: a move is a list of literals that ends with 0")
    return [int(word) for word in words[:-1]]


def play(cnf: Cnf, literals: Sequence[int], winner: Answer) -> Cnf:
    """What is left of the formula. Any variable of the winner may be given a constant, as that only restricts it."""
    own, given = set(prefix.quantified(cnf.blocks, "e" if winner == "sat" else "a").tolist()), set(literals)
    for literal in literals:
        if abs(literal) not in own:
            raise InvalidError(f"the move sets variable {abs(literal)}, which is no variable of the winner")
        if -literal in given:
            raise InvalidError(f"the move gives variable {abs(literal)} both values")
    return assign(cnf, literals)
