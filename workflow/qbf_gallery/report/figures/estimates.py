"""Figures of a race or a budget."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from qbf_gallery.report.figures import style
from qbf_gallery.report.figures.style import Styles, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNITS = (("hours", 3600), ("minutes", 60), ("seconds", 1))


def narrowing(figure: Figure, *, intervals: pd.DataFrame, styles: Styles) -> None:
    """`intervals` has the rows of narrowing.csv for the solvers to show, best first."""
    (axes,) = style.panels(figure, 4.6, 3.0)
    longest = intervals["cpu_s"].max()
    unit, seconds = next(((name, size) for name, size in _UNITS if longest >= 2 * size), _UNITS[-1])
    handles, names = [], []
    for name, own in intervals.groupby("solver", sort=False):
        look, spent = style.look(styles, str(name)), own["cpu_s"] / seconds
        axes.fill_between(spent, own["solved_low"], own["solved_high"], color=look["color"], alpha=0.12, linewidth=0)
        axes.plot(spent, own["solved_low"], **look)
        handles += axes.plot(spent, own["solved_high"], **look)
        names.append(label(str(name)))
    axes.set(xlabel=f"CPU time spent ({unit})", ylabel="Formulas solved (95% interval)")
    axes.set(xlim=(0, max(longest / seconds, 1e-3) * 1.02), ylim=(0, max(intervals["solved_high"].max(), 1) * 1.02))
    style.whole_ticks(axes, "y")
    style.legend_beside(axes, handles, names)
