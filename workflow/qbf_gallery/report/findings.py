"""The paired tests of two solvers in words, for pages and for the terminal."""

from collections.abc import Collection, Mapping
from typing import Any

from qbf_gallery.analysis.confidence import FEWEST_UNITS, LEVEL
from qbf_gallery.report.model import plural


def findings(test: Mapping[Any, Any], disqualified: Collection[str] = ()) -> list[str]:
    """`test` is a row of `paired_tests`."""
    new = test["new"]

    def judge(real: bool, good: bool, words: tuple[str, str]) -> str:
        return f"The {words[not good]} is real." if real else "This could be chance."

    def short(value: float) -> str:
        return f"{float(f'{value:.3g}'):,.10g}"

    lines = [f"{name} is disqualified for wrong answers." for name in (test["old"], new) if name in disqualified]
    chance = "< 0.001" if test["p_value"] < 0.001 else f"= {test['p_value']:.2g}"
    lines.append(
        f"Of {plural(test['formulas'], 'formula')}, {new} gains {test['gained']:,} and loses {test['lost']:,} "
        f"(sign test: p {chance}). "
        + judge(test["p_value"] < 1 - LEVEL, test["gained"] > test["lost"], ("gain", "loss"))
        if test["gained"] or test["lost"]
        else f"Of {plural(test['formulas'], 'formula')}, both solve the same ones."
    )
    if test["formulas"] >= FEWEST_UNITS:
        change, low, high = (test[f"par2_{name}"] for name in ("change", "low", "high"))
        lines.append(
            f"PAR-2 changes by {short(change)} s (95% interval {short(low)} to {short(high)}). "
            + judge(low > 0 or high < 0, change < 0, ("gain", "loss"))
        )
    if test["both"] >= FEWEST_UNITS:
        ratio, low, high = (test[name] for name in ("time_ratio", "ratio_low", "ratio_high"))
        lines.append(
            f"On the {test['both']:,} that both solve, {new} takes {short(ratio)} times as long (geometric mean; "
            f"95% interval {short(low)} to {short(high)}). "
            + judge(low > 1 or high < 1, ratio < 1, ("speed-up", "slowdown"))
        )
    else:
        lines.append("Both solve too few formulas to compare their speed.")
    return lines
