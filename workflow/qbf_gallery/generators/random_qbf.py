"""Random QBF in the model of Chen and Interian: every clause takes a fixed number of literals from each block."""

from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.generators.instance import Instance, Request
from qbf_gallery.generators.parameters import RandomParameters
from qbf_gallery.generators.prefix import Prefix, over_used_variables


def make(request: Request, parameters: RandomParameters) -> Instance:
    rng, blocks = request.rng, parameters.blocks
    clauses: list[list[int]] = [[] for _ in range(request.size)]
    prefix: Prefix = []
    first = 1
    for number, (width, taken) in enumerate(blocks):
        block = range(first, first + width)
        first += width
        prefix.append(("e" if (len(blocks) - number) % 2 else "a", block))
        for clause in clauses:
            clause += [v if rng.random() < 0.5 else -v for v in sorted(rng.sample(block, taken))]
    existentials = sum(width for width, _ in blocks[::-2])
    return Instance(to_bytes(over_used_variables(prefix, clauses)), None, {"ratio": request.size / existentials})
