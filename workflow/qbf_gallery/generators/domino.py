"""Linear domino: two players take turns to cover two neighbouring cells of a strip, and who cannot move loses."""

from itertools import count
from typing import Literal

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.generators.instance import Instance, Request
from qbf_gallery.generators.parameters import Parameters
from qbf_gallery.generators.prefix import Prefix

Kind = Literal["and", "or"]


def make(request: Request, parameters: Parameters) -> Instance:
    return Instance(to_bytes(encode(request.size)), "sat" if first_player_wins(request.size) else "unsat")


def first_player_wins(cells: int) -> bool:
    """By the Sprague-Grundy theorem: a move splits the strip into two independent games."""
    values: list[int] = []
    for length in range(cells + 1):
        reachable = {values[left] ^ values[length - 2 - left] for left in range(length - 1)}
        values.append(next(value for value in count() if value not in reachable))
    return values[cells] != 0


def encode(cells: int) -> Circuit:
    """Each move is a block that spells a place in binary. The first player to make an illegal move loses."""
    moves, places = cells // 2, range(cells - 1)
    width = max(1, places[-1].bit_length())
    blocks = [range(1 + move * width, 1 + (move + 1) * width) for move in range(moves)]
    gates: list[tuple[int, Kind, list[int]]] = []

    def gate(kind: Kind, inputs: list[int]) -> int:
        gates.append((moves * width + len(gates) + 1, kind, inputs))
        return gates[-1][0]

    legal = []
    covered: list[list[int]] = [[] for _ in range(cells)]  # a cell's gate, once there has been a move
    for bits in blocks:
        at = [gate("and", [bit if place >> i & 1 else -bit for i, bit in enumerate(bits)]) for place in places]
        fitting = [gate("and", [at[p], *(-cell for cell in covered[p] + covered[p + 1])]) for p in places]
        legal.append(gate("or", fitting))
        if bits != blocks[-1]:
            covered = [[gate("or", covered[cell] + at[max(cell - 1, 0) : cell + 1])] for cell in range(cells)]

    # After the last of these moves the strip has no room for another.
    wins = legal[-1] if moves % 2 else -legal[-1]
    for move in reversed(range(moves - 1)):
        wins = gate("or", [-legal[move], wins]) if move % 2 else gate("and", [legal[move], wins])
    prefix: Prefix = [("a" if move % 2 else "e", bits) for move, bits in enumerate(blocks)]
    return Circuit.build(prefix, wins, gates)
