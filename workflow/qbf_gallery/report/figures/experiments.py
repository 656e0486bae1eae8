"""Figures of particular experiments: crafted families, sweeps and preprocessing chains."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qbf_gallery.analysis.chains import SIZES
from qbf_gallery.report.figures import style
from qbf_gallery.report.figures.style import COLOURS, GREY, INK, Styles, label
from qbf_gallery.report.tabular import heading, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TINTS = ("#77AADD", "#EE8866", "#EEDD88", "#FFAABB", "#99DDFF", "#44BB99", "#BBCC33", "#DDDDDD")  # Tol's light palette

_SHARE_LINES = {
    "sat": ("o-", INK),
    "undecided": ("x:", GREY),
    "trivially_sat": ("^--", COLOURS[0]),
    "trivially_unsat": ("v--", COLOURS[1]),
    "propositionally_unsat": ("s-.", COLOURS[2]),
}


def crafted_bars(figure: Figure, *, solved: pd.DataFrame) -> None:
    """`solved` has a row per family and a column per solver. Letters, not colours alone, name the segments."""
    (axes,) = style.panels(figure, 4.6, max(0.6, 0.26 * solved.shape[1]))
    rows, totals = np.arange(solved.shape[1]), solved.sum().to_numpy()
    letters = [chr(ord("a") + place % 26) + "′" * (place // 26) for place in range(len(solved))]
    starts, handles = solved.cumsum() - solved, []
    for place, (start, width) in enumerate(zip(starts.to_numpy(), solved.to_numpy(), strict=True)):
        corners = [
            (np.array([a, a + w, a + w, a]), row + 0.36 * np.array([-1, -1, 1, 1]))
            for row, a, w in zip(rows, start, width, strict=True)
        ]
        tint = _TINTS[place % len(_TINTS)]
        boxes = axes.fill(*(side for box in corners for side in box), facecolor=tint, edgecolor=INK, linewidth=0.3)
        handles.append(boxes[0])
        for row in rows[width > 0.014 * len(letters[place]) * totals.max()]:
            axes.text(start[row] + width[row] / 2, row, letters[place], ha="center", va="center_baseline", size=6)
    for row, total in enumerate(totals):
        axes.annotate(number(total), (total, row), (3, 0), textcoords="offset points", va="center", size=7.5)
    axes.set_yticks(rows, [label(name) for name in solved.columns])
    axes.set(xlabel="Formulas solved", xlim=(0, totals.max() * 1.07), ylim=(len(rows) - 0.4, -0.6))
    style.whole_ticks(axes, "x")
    names = [f"{letter}: {label(name)}" for letter, name in zip(letters, solved.index, strict=True)]
    columns = max(2, int(5 / (0.45 + 0.065 * max(map(len, names)))))
    axes.legend(handles, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, handlelength=1, borderpad=0.4)


def sweep(figure: Figure, *, shares: pd.DataFrame, medians: pd.DataFrame, styles: Styles, limit: float) -> None:
    left, right = style.panels(figure, 2.3, 2.0, 2, 0.65)
    below: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, -0.24)}
    kinds = [name for name in shares.columns[1:] if name != "unsat" and (name == "sat" or shares[name].any())]
    for name in kinds:
        line, colour = _SHARE_LINES[name]
        text = "Satisfiable" if name == "sat" else heading(name)
        left.plot(shares.index, 100 * shares[name], line, color=colour, markersize=3.5, fillstyle="none", label=text)
    left.set(ylabel="Share of formulas (%)", ylim=(-4, 104))
    left.legend(**below)
    times = medians.clip(lower=style.shortest(limit))
    handles = [right.plot(times.index, times[name], **style.look(styles, name))[0] for name in times.columns]
    style.log_axis(right.yaxis, times.min().min() / 2, times.max().max() * 2)
    right.set_ylabel("Median time (s)")
    right.legend(handles, [label(name) for name in times.columns], **below)
    for axes in (left, right):
        axes.set_xlabel("Clauses per variable (L/N)")
        axes.grid()


def rounds(figure: Figure, *, ends: pd.DataFrame, styles: Styles) -> None:
    """Per order, the chains that have been solved, and that have reached a fixpoint, after each round."""
    both = style.panels(figure, 1.8, style.rows_height(ends["order"].nunique(), 1.9), 2)
    for axes, name, title in zip(both, ("solved", "fixpoint"), ("Solved", "At a fixpoint"), strict=True):
        orders = ends.groupby("order", sort=False)
        handles = [
            axes.plot(own["round"], own[name].cumsum(), **style.look(styles, str(order)))[0] for order, own in orders
        ]
        axes.set(xlabel="Round", ylabel=f"{title}, in all")
        axes.set_ylim(0, 1.08 * max(1, orders[name].sum().max()))
        style.whole_ticks(axes, "both")
        axes.grid(axis="y")
    style.legend_beside(both[-1], handles, [label(order) for order in ends["order"].unique()])


def along_chain(figure: Figure, *, shares: pd.DataFrame, styles: Styles) -> None:
    three = style.panels(figure, 1.25, style.rows_height(shares["order"].nunique(), 1.8), 3, 0.4)
    for axes, name in zip(three, SIZES, strict=True):
        handles = [
            axes.plot(own["call"], 100 * own[name], markevery=[len(own) - 1], **style.look(styles, str(order)))[0]
            for order, own in shares.groupby("order", sort=False)
        ]
        axes.set(xlabel="Calls", title=heading(name), ylim=(0, 105 * max(1, shares[name].max())))
        axes.locator_params(axis="x", integer=True, nbins=4)
        axes.grid(axis="y")
    three[0].set_ylabel("Mean share of the input (%)")
    style.legend_beside(three[-1], handles, [label(order) for order in shares["order"].unique()])
