"""The figures by which the Galleries describe a formula."""

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.prefix import quantified


def statistics(formula: Cnf | Circuit) -> dict[str, int | str | None]:
    """`clauses` is None for a circuit and `gates` for a CNF. `literals` counts those of clauses or gate inputs."""
    universals, existentials = (len(quantified(formula.blocks, quantifier)) for quantifier in "ae")
    prefix = "".join(block.quantifier for block in formula.blocks)
    size = len(formula.starts) - 1
    return {
        "variables": universals + existentials,
        "clauses": size if isinstance(formula, Cnf) else None,
        "gates": size if isinstance(formula, Circuit) else None,
        "blocks": len(prefix),
        "alternations": max(len(prefix) - 1, 0),
        "universals": universals,
        "existentials": existentials,
        "prefix": prefix if len(prefix) <= 12 else f"{prefix[:4]}...{prefix[-4:]}",
        "literals": int(formula.starts[-1]),
    }
