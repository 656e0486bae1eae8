"""Checking evidence of any kind against a formula: functions in AIGER, or a bundle. Trusted."""

import math
import time
from dataclasses import replace

from qbf_gallery.certificates import bundles, checking, moves, qrat
from qbf_gallery.certificates.bundles import Bundle, Rule, Step
from qbf_gallery.certificates.expansion import Expansion
from qbf_gallery.certificates.outcome import Answer, InvalidError, Outcome
from qbf_gallery.certificates.search import in_time
from qbf_gallery.errors import UndecidedError
from qbf_gallery.formulas import prefix, rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cleansing import cleansed
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.conversion import to_cnf

_DESCRIPTIONS = {Rule.QRAT: "a QRAT proof", Rule.MOVE: "a winning move", Rule.EXPANSION: "an expansion"}


def check_evidence(formula: Cnf | Circuit, data: bytes, name: str, *, seconds: float | None = None) -> Outcome:
    """Raises InputError if the evidence is unreadable. The time limit is looked at between pieces of work."""
    if not bundles.is_bundle(data):
        return checking.check(formula, data, name, seconds=seconds)
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    try:
        return _check_bundle(formula, bundles.unpack(data, name), name, deadline)
    except InvalidError as error:
        return Outcome("invalid", reason=str(error), stage="proof")
    except UndecidedError as error:
        return Outcome("undecided", reason=str(error), stage="proof")
    except MemoryError:
        return Outcome("undecided", reason="out of memory", stage="proof")


def extension(data: bytes) -> str:
    """How the name of a file with this evidence ends."""
    return "zip" if bundles.is_bundle(data) else "aig"


def clauses_of(formula: Cnf | Circuit) -> Cnf:
    """The formula as a step starts from it, and as `convert` writes it for a solver."""
    return cleansed(to_cnf(formula) if isinstance(formula, Circuit) else formula)


def after(formula: Cnf | Circuit, step: Step, proves: Answer, name: str, deadline: float = math.inf) -> Cnf:
    """What a step leaves. If that has the value `proves`, so has the formula."""
    cnf = clauses_of(formula)
    if step.rule == Rule.QRAT:
        return qrat.replay(cnf, step.data, name, proves, deadline).remains
    if step.rule == Rule.MOVE:
        return moves.play(cnf, moves.from_text(step.data, name), proves)
    return Expansion(cnf).formula()


def plain_value(cnf: Cnf) -> Answer | None:
    """A formula without tautologies is true if it has no clause, and false if a clause has no existential."""
    if len(cnf.starts) == 1:
        return "sat"
    existential = rows.mask_of(prefix.quantified(cnf.blocks, "e"), cnf.variables)
    return None if rows.sums(existential[abs(cnf.literals)], cnf.starts).all() else "unsat"


def _check_bundle(formula: Cnf | Circuit, bundle: Bundle, name: str, deadline: float) -> Outcome:
    value = "true" if bundle.proves == "sat" else "false"
    outcome, left, used = Outcome("valid", bundle.proves), None, []
    for number, step in enumerate(bundle.steps, 1):
        in_time(deadline)
        place = f"{name}, step {number}"
        if step.rule != Rule.FUNCTIONS:
            formula = left = after(formula, step, bundle.proves, place, deadline)
            used.append(_DESCRIPTIONS[step.rule])
            continue
        subject = formula if left is None else clauses_of(left)
        outcome = checking.check(subject, step.data, place, seconds=deadline - time.monotonic())
        if outcome.status != "valid":
            # Functions that fail on what remains may have been meant for another formula.
            return replace(outcome, reason=f"{place}: {outcome.reason}", refuted=outcome.refuted and left is None)
        if outcome.proves != bundle.proves:
            raise InvalidError(f"{place}: the functions do not prove it {value}, as the bundle claims")
        used.append("Skolem functions" if bundle.proves == "sat" else "Herbrand functions")
        break
    else:
        if left is None or plain_value(left) != bundle.proves:
            raise InvalidError(f"{name}: the steps end at a formula that is not evidently {value}")
    return replace(outcome, reason=f"the formula is {value}, by {', then '.join(used)}")
