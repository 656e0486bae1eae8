"""Figures for a solver's author: the parameters of a grid, and paired sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from qbf_gallery.report.figures import style
from qbf_gallery.report.figures.style import COLOURS, GREY, INK, Styles, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def parameter(figure: Figure, *, entries: pd.DataFrame, name: str) -> None:
    """Each entry's solved count and PAR-2 over its value of one parameter, with a line through the means."""
    values = list(dict.fromkeys(entries["value"]))
    places = entries["value"].map(values.index)
    both = style.panels(figure, max(2.0, min(0.3 * len(values), 3.2)), 2.0, count=2, gap=0.75)
    for axes, key, title in zip(both, ("solved", "par2"), ("Formulas solved", "PAR-2 (s)"), strict=True):
        axes.plot(places, entries[key], "o", color=COLOURS[0], alpha=0.55, markersize=4)
        means = entries[key].groupby(places).mean()
        axes.plot(means.index, means, color=INK, linewidth=1.2)
        crowded = sum(map(len, values)) > 24
        ticks = [label(value, 16) or "(none)" for value in values]
        axes.set_xticks(range(len(values)), ticks, rotation=45 if crowded else 0, ha="right" if crowded else "center")
        axes.set(xlabel=label(name), ylabel=title, xlim=(-0.4, len(values) - 0.6))
        axes.grid(axis="y")
    style.whole_ticks(both[0], "y")


def paired(
    figure: Figure, *, instances: pd.DataFrame, runs: pd.DataFrame, names: tuple[str, str], styles: Styles
) -> None:
    """The second set against the first: each instance's size, and each solver's time."""
    sizes, times = style.panels(figure, 2.2, 2.2, count=2, gap=0.8)
    sizes.plot(
        instances["size_first"].clip(lower=1), instances["size_second"].clip(lower=1), "o", color=GREY, markersize=3
    )
    _square(sizes, instances[["size_first", "size_second"]].clip(lower=1), "Clauses or gates", names)
    seconds = runs[["wall_s_first", "wall_s_second"]]
    seconds = seconds.clip(lower=style.shortest(seconds.max().max()))
    handles = []
    for solver in styles:
        own = seconds[runs["solver"] == solver]
        handles += times.plot(own["wall_s_first"], own["wall_s_second"], **style.point(styles, solver))
    _square(times, seconds, "Time (s)", names)
    style.legend_beside(times, handles, [label(solver) for solver in styles])


def _square(axes: Axes, points: pd.DataFrame, what: str, names: tuple[str, str]) -> None:
    low, high = points.min().min() / 1.5, points.max().max() * 1.5
    axes.plot([low, high], [low, high], color=GREY, linewidth=0.6)
    for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=True):
        style.log_axis(axis, low, high)
        axis.set_label_text(f"{what} in {label(name, 20)}")
    axes.grid()
