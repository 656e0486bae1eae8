"""Partial equivalence checking: can black boxes complete a ripple-carry adder, each seeing only its own inputs?

Without a fault they can, by being full adders. With one they cannot. All that the higher cells learn of the lower
inputs passes through one wire, so a correct adder has the carry or its negation on every such wire, and no cell with
one of the wrong gates below maps either to the right sum and either to the next.
"""

from itertools import count

from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.generators.instance import Instance, Request
from qbf_gallery.generators.parameters import AdderParameters

CELL = ("xor", "xor", "and", "and", "or")
WRONG = {"xor": "or", "and": "or", "or": "and"}


class _Netlist:
    """Gates as clauses, numbered from `first`."""

    def __init__(self, first: int) -> None:
        self.numbers = count(first)
        self.gates: list[int] = []
        self.clauses: list[list[int]] = []

    def gate(self, kind: str, a: int, b: int) -> int:
        g = next(self.numbers)
        self.gates.append(g)
        if kind == "xor":
            self.clauses += [[-a, -b, -g], [a, b, -g], [a, -b, g], [-a, b, g]]
        else:
            s = 1 if kind == "and" else -1
            self.clauses += [[s * a, -s * g], [s * b, -s * g], [-s * a, -s * b, s * g]]
        return g

    def cell(self, a: int, b: int, carry: int, fault: int | None = None) -> tuple[int, int]:
        """The sum and the carry of a full adder whose gate number `fault` is wrong."""
        kinds = [WRONG[kind] if number == fault else kind for number, kind in enumerate(CELL)]
        half = self.gate(kinds[0], a, b)
        total = self.gate(kinds[1], half, carry)
        return total, self.gate(kinds[4], self.gate(kinds[2], a, b), self.gate(kinds[3], half, carry))


def make(request: Request, parameters: AdderParameters) -> Instance:
    bits = request.size
    faulty = parameters.faulty == "true" or (parameters.faulty == "alternate" and (bits + request.number) % 2 == 1)
    *boxes, visible = request.rng.sample(range(bits), (parameters.boxes or min(2, bits - 1)) + 1)
    fault = {visible: request.rng.randrange(len(CELL))} if faulty else {}
    return Instance(to_bytes(encode(bits, sorted(boxes), fault)), "unsat" if faulty else "sat")


def encode(bits: int, boxes: list[int], faults: dict[int, int]) -> Cnf:
    """`boxes` are the cells that are hidden, and `faults` gives the wrong gate of other cells."""
    carry_in = 2 * bits + 1
    # A box can depend only on universals, so it reads a universal copy of its carry.
    copies = {cell: copy for copy, cell in enumerate(boxes, carry_in + 1)}
    universals = carry_in + len(boxes)
    box_outputs = range(universals + 1, universals + 2 * len(boxes) + 1)
    unused = iter(box_outputs)
    netlist = _Netlist(box_outputs.stop)
    dependencies: dict[int, tuple[int, ...]] = {}
    wrong_copies, outputs = [], []
    carry = specified_carry = carry_in
    for cell in range(bits):
        a, b = 2 * cell + 1, 2 * cell + 2
        specified_total, specified_carry = netlist.cell(a, b, specified_carry)
        if cell in copies:
            wrong_copies.append(netlist.gate("xor", copies[cell], carry))
            total, carry = next(unused), next(unused)
            dependencies[total] = dependencies[carry] = (a, b, copies[cell])
        else:
            total, carry = netlist.cell(a, b, carry, faults.get(cell))
        outputs.append((total, specified_total))
    excused = wrong_copies[0]
    for wrong in wrong_copies[1:]:
        excused = netlist.gate("or", excused, wrong)
    agree = [[excused, s * got, -s * wanted] for got, wanted in (*outputs, (carry, specified_carry)) for s in (1, -1)]
    return Cnf.build(
        [("a", range(1, universals + 1)), ("e", [*box_outputs, *netlist.gates])],
        netlist.clauses + agree,
        dict(dependencies),
    )
