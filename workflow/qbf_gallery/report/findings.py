"""The paired tests of two solvers in words, for pages and for the terminal."""

from collections.abc import Collection, Mapping
from typing import Any

from qbf_gallery.analysis.comparison import SHORTEST_S, TIMES, WALL
from qbf_gallery.analysis.confidence import FEWEST_UNITS, LEVEL
from qbf_gallery.report.model import plural

Test = Mapping[Any, Any]


def findings(test: Test, disqualified: Collection[str] = ()) -> list[str]:
    """`test` is a row of `paired_tests`."""
    lines = [
        f"{name} is disqualified for wrong answers." for name in (test["old"], test["new"]) if name in disqualified
    ]
    lines.append(_solved(test))
    if test["formulas"] >= FEWEST_UNITS and test["by"] in TIMES:
        lines.append(_par2(test))
    lines.append(_ratio(test))
    return lines


def _solved(test: Test) -> str:
    if not test["gained"] and not test["lost"]:
        return f"Of {plural(test['formulas'], 'formula')}, both solve the same ones."
    chance = "< 0.001" if test["p_value"] < 0.001 else f"= {test['p_value']:.2g}"
    verdict = _verdict(
        "gain" if test["gained"] > test["lost"] else "loss",
        test["p_value"] < 1 - LEVEL,
        _excludes(test, "gain_family", 0),
        test["families"],
    )
    return (
        f"Of {plural(test['formulas'], 'formula')}, {test['new']} gains {test['gained']:,} and loses {test['lost']:,} "
        f"(sign test: p {chance}). {verdict}"
    )


def _par2(test: Test) -> str:
    change = test["par2_change"]
    what = "gain" if change < 0 else "loss"
    verdict = _verdict(what, _excludes(test, "par2", 0), _excludes(test, "par2_family", 0), test["families"])
    score = "PAR-2" if test["by"] == WALL else "PAR-2 in CPU time"
    return f"{score} changes by {_short(change)} s ({_interval(test, 'par2', test['families'])}). {verdict}"


def _ratio(test: Test) -> str:
    by, ratio, families = test["by"], test["time_ratio"], test["both_families"]
    if test["both"] < FEWEST_UNITS:
        return f"Both solve too few formulas to compare their {'speed' if by in TIMES else by}."
    if ratio == test["ratio_low"] == test["ratio_high"] == 1:
        same = f"their times are equal or under {SHORTEST_S} s" if by in TIMES else f"they are equal in {by}"
        return f"On the {test['both']:,} that both solve, {same}."
    if by in TIMES:
        claim = f"takes {_short(ratio)} times as {'long' if by == WALL else 'much CPU time'}"
        mean = f"geometric mean, with times under {SHORTEST_S} s raised to that"
        what = "speed-up" if ratio < 1 else "slowdown"
    else:
        claim, mean = f"has {_short(ratio)} times the {by}", "geometric mean"
        what = "decrease" if ratio < 1 else "increase"
    verdict = _verdict(what, _excludes(test, "ratio", 1), _excludes(test, "ratio_family", 1), families)
    interval = _interval(test, "ratio", families)
    return f"On the {test['both']:,} that both solve, {test['new']} {claim} ({mean}; {interval}). {verdict}"


def _verdict(what: str, over_formulas: bool, over_families: bool, families: int) -> str:
    """A difference is real if it holds both over the formulas and, where there are several, over their families."""
    if not over_formulas:
        return "This could be chance."
    if families == 1 or (over_families and families >= FEWEST_UNITS):
        return f"The {what} is real."
    if families < FEWEST_UNITS:
        return f"The {what} holds on these formulas, but {families} families are too few to tell of others."
    return f"The {what} is not consistent across the {families:,} families, so it could be chance."


def _excludes(test: Test, name: str, value: float) -> bool:
    return test[f"{name}_low"] > value or test[f"{name}_high"] < value


def _interval(test: Test, name: str, families: int) -> str:
    text = f"95% interval {_short(test[f'{name}_low'])} to {_short(test[f'{name}_high'])}"
    if families >= FEWEST_UNITS:
        text += f", by family {_short(test[f'{name}_family_low'])} to {_short(test[f'{name}_family_high'])}"
    return text


def _short(value: float) -> str:
    return f"{float(f'{value:.3g}'):z,.10f}".rstrip("0").rstrip(".")
