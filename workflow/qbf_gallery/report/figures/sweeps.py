"""The joint figure of a sweep that has several settings."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pandas as pd

from qbf_gallery.report.figures import style
from qbf_gallery.report.tabular import heading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_SOLVERS = 5
_ACROSS = 3
_WIDTH, _HEIGHT, _GAP_BESIDE, _GAP_BELOW = 1.7, 1.4, 0.65, 0.7


def settings(figure: Figure, *, shares: pd.DataFrame, medians: pd.DataFrame, limit: float) -> None:
    """A panel for each share and each solver, with a curve for each setting. Both tables go by setting and ratio."""
    kinds = [name for name in shares.columns if name not in ("formulas", "unsat", "undecided")]
    if shares["undecided"].any():
        kinds.append("undecided")
    times = medians.iloc[:, :MOST_SOLVERS].clip(lower=style.shortest(limit))
    panels = [("Satisfiable" if name == "sat" else heading(name), 100 * shares[name]) for name in kinds]
    panels += [(style.label(name, 24), times[name]) for name in times.columns]
    names = list(shares.index.unique("setting"))
    styles = {name: number for number, name in enumerate(names)}

    rows = math.ceil(len(panels) / _ACROSS)
    width, height = _ACROSS * (_WIDTH + _GAP_BESIDE), rows * (_HEIGHT + _GAP_BELOW)
    figure.set_size_inches(width, height)
    for place, (title, values) in enumerate(panels):
        row, column = divmod(place, _ACROSS)
        left, top = column * (_WIDTH + _GAP_BESIDE) / width, 1 - row / rows
        axes = figure.add_axes((left, top - _HEIGHT / height, _WIDTH / width, _HEIGHT / height))
        handles = [axes.plot(values[name].index, values[name], **style.look(styles, name))[0] for name in names]
        axes.set(title=title, xlabel="Clauses per variable (L/N)")
        axes.grid()
        if place < len(kinds):
            axes.set(ylabel="Share of formulas (%)", ylim=(-4, 104))
        else:
            style.log_axis(axes.yaxis, times.min().min() / 2, times.max().max() * 2)
            axes.set_ylabel("Median time (s)")
    below = (0, (_GAP_BELOW - 0.5) / height)
    figure.legend(handles, _labels(names), loc="upper left", bbox_to_anchor=below)


def _labels(settings: list[str]) -> list[str]:
    """Without the words that all settings share."""
    shared = set.intersection(*(set(name.split()) for name in settings))
    return [style.label(" ".join(w for w in name.split() if w not in shared) or name, 100) for name in settings]
