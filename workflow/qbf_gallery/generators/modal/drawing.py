"""Drawing a random CNF□m formula."""

from itertools import accumulate
from random import Random
from typing import Any

from qbf_gallery.errors import InputError
from qbf_gallery.generators.modal.formula import Clause, Formula, Literal
from qbf_gallery.generators.modal.parameters import ModalParameters

Atom = tuple[int, Any]


def draw(parameters: ModalParameters, size: int, rng: Random) -> Formula:
    drawer = _Drawer(parameters, size, rng)
    if parameters.method == "earliest":
        return tuple(drawer.clause(0) for _ in range(size))
    clauses: dict[Clause, None] = {}
    while len(clauses) < size:
        clauses[drawer.clause(0)] = None
    return tuple(clauses)


class _Drawer:
    def __init__(self, parameters: ModalParameters, size: int, rng: Random) -> None:
        self.parameters, self.size, self.rng = parameters, size, rng
        self.variables = range(1, parameters.variables + 1)
        self.shapes = [(list(shapes), list(accumulate(map(float, shapes.values())))) for shapes in parameters.levels]
        # A request can be possible and still need an event that hardly ever occurs.
        self.atoms_left = 1_000_000 + 5 * size * parameters.literals_per_clause

    def clause(self, level: int) -> Clause:
        shapes, weights = self.shapes[level]
        [(length, variables)] = self.rng.choices(shapes, cum_weights=weights)
        self.spend(length)
        new = self.parameters.method == "new"
        atoms = self.fixed_share(level, length, variables) if new else self.one_by_one(level, length)
        return tuple(sorted(Literal(box, operand, self.rng.random() < 0.5) for box, operand in atoms))

    def fixed_share(self, level: int, length: int, variables: int) -> list[Atom]:
        """The shape stays when atoms repeat: drawing it again would favour short clauses."""
        while True:
            modal = [self.modal_atom(level) for _ in range(length - variables)]
            if len(modal) < 2 or len(set(modal)) == len(modal):
                return [*((0, v) for v in self.rng.sample(self.variables, variables)), *modal]

    def one_by_one(self, level: int, length: int) -> list[Atom]:
        share = 1.0 if level == self.parameters.depth else float(self.parameters.propositional)
        atoms: list[Atom] = []
        while len(atoms) < length:
            atom = (0, self.rng.choice(self.variables)) if self.rng.random() < share else self.modal_atom(level)
            if self.parameters.method == "earliest" or atom not in atoms:
                atoms.append(atom)
            else:
                self.spend(1)
        return atoms

    def modal_atom(self, level: int) -> Atom:
        return self.rng.randrange(self.parameters.boxes) + 1, self.clause(level + 1)

    def spend(self, atoms: int) -> None:
        self.atoms_left -= atoms
        if self.atoms_left < 0:
            raise InputError(
                f"modal: no formula of {self.size} clauses was found, because nearly every draw repeats an atom or "
                "a clause; ask for fewer or shorter clauses, or more variables"
            )
