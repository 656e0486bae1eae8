"""Figures that compare solvers."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qbf_gallery.analysis.comparison import TIMES, WALL
from qbf_gallery.report.figures import style
from qbf_gallery.report.figures.style import COLOURS, GREY, INK, PALE, Layout, Styles, label
from qbf_gallery.report.paper_file import Cactus
from qbf_gallery.report.tabular import number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def cactus(
    figure: Figure,
    *,
    curves: pd.DataFrame,
    names: dict[str, str],
    styles: Styles,
    limit: float,
    layout: Layout | None = None,
    keys: Cactus | None = None,
) -> None:
    """`names` maps each solver to its entry in the legend, in the legend's order. `keys` chooses the axes."""
    keys = keys or Cactus()
    layout = layout or Layout(3.7, style.rows_height(min(len(names), 36), 2.8))
    (axes,) = style.panels(figure, layout.width, layout.height)
    upright = keys.time_axis == "y"
    count_axis, time_axis = (axes.xaxis, axes.yaxis) if upright else (axes.yaxis, axes.xaxis)
    measured = curves.loc[curves["wall_s"] > 0, "wall_s"]  # what a preprocessor has solved takes a solver no time
    low = min(max(style.shortest(limit), measured.min()), limit / 10)
    handles = []
    for place, name in enumerate(names):
        curve = curves[curves["solver"] == name]
        # Markers are staggered between solvers, and the last point always has one.
        shares = (np.arange(6) + place * 0.382 % 1) / 6
        marks = sorted({*(shares * len(curve)).astype(int).tolist(), len(curve) - 1}) if len(curve) else None
        times = curve["wall_s"].clip(lower=low)
        points = (curve["solved"], times) if upright else (times, curve["solved"])
        handles += axes.plot(*points, markevery=marks, **style.look(styles, name))
    if upright:
        axes.axhline(limit, color=GREY, linewidth=0.6)
        anchor: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        axes.annotate(f"limit {limit:,g} s", (0, limit), (3, 2), color=GREY, size=7, **anchor)
    else:
        axes.axvline(limit, color=GREY, linewidth=0.6)
    if keys.scale == "log":
        style.log_axis(time_axis, *(keys.time or (low / 1.2, limit * (limit / low) ** 0.06)))
    else:
        axes.set(**{f"{keys.time_axis}lim": keys.time or (0, limit * 1.06)})
    across = "x" if upright else "y"
    style.whole_ticks(axes, across)
    axes.set(**{f"{across}lim": keys.solved or (0, curves["solved"].max() * 1.03)})
    count_axis.set_label_text("Formulas solved")
    time_axis.set_label_text("Wall-clock time (s)")
    axes.grid()
    style.legend(axes, handles, list(names.values()), layout.legend)


def scatter(
    figure: Figure,
    *,
    changes: pd.DataFrame,
    old: str,
    new: str,
    limit: float,
    by: str = WALL,
    layout: Layout | None = None,
) -> None:
    """`changes` is as `comparison.changes` gives it for the column `by`."""
    layout = layout or Layout(2.9, 2.9)
    (axes,) = style.panels(figure, layout.width, layout.height)
    changes = changes[changes["ratio"].notna()]
    values = changes.iloc[:, 1:3]
    if by in TIMES:
        times, unit = values.clip(lower=style.shortest(limit)), "s" if by == WALL else "CPU s"
        limit = max(limit, values.to_numpy().max())
    else:
        times, unit = values.clip(lower=values.to_numpy().min(where=values.to_numpy() > 0, initial=1)), label(by)
        limit = times.to_numpy().max()
    low = min(times.to_numpy().min(), limit / 10)
    edge = (limit / low) ** 0.03
    kinds = {
        "both solve": (~changes["change"].isin(["lost", "gained", "unsolved"]), "o", COLOURS[0]),
        f"only {layout.label(old, 24)}": (changes["change"] == "lost", "^", COLOURS[1]),
        f"only {layout.label(new, 24)}": (changes["change"] == "gained", ">", COLOURS[2]),
        "neither": (changes["change"] == "unsolved", "s", INK),
    }
    for factor, dash in ((1, "-"), (10, ":"), (0.1, ":")):
        start, end = max(low, low / factor), min(limit, limit / factor)
        axes.plot([start, end], [start * factor, end * factor], color=GREY, linewidth=0.6, linestyle=dash)
    axes.plot([low / edge, limit, limit], [limit, limit, low / edge], color=GREY, linewidth=0.6)
    handles = []
    for rows, marker, colour in kinds.values():
        points = 10 ** np.unique(np.log10(times[rows].to_numpy()).round(2), axis=0)  # closer ones print as one
        size = 3.5 if len(times) < 2000 else 2
        handles += axes.plot(
            *points.T, marker, color=colour, markersize=size, markerfacecolor="none", markeredgewidth=0.6
        )
    style.log_axis(axes.xaxis, low / edge, limit * edge)
    style.log_axis(axes.yaxis, low / edge, limit * edge)
    axes.set(xlabel=f"{layout.label(old)} ({unit})", ylabel=f"{layout.label(new)} ({unit})")
    names = [f"{kind} ({rows.sum():,})" for kind, (rows, _, _) in kinds.items()]
    style.legend(axes, handles, names, layout.legend)


def rank_intervals(figure: Figure, *, intervals: pd.DataFrame, styles: Styles) -> None:
    """`intervals` has the bootstrap's rows for each value of `resampled`."""
    ranks = intervals.drop_duplicates("solver")
    (axes,) = style.panels(figure, 3.6, max(0.7, 0.19 * len(ranks)))
    rows, kinds = np.arange(len(ranks)), list(intervals["resampled"].unique())
    handles = []
    for kind, width, colour, layer in zip(kinds, (8, 1), ("#c9d3dc", INK), (1, 2), strict=False):
        own = intervals[intervals["resampled"] == kind]
        ends = own["rank_low"] - 0.3, own["rank_high"] + 0.3
        handles.append(axes.hlines(rows, *ends, linewidth=width, color=colour, zorder=layer))
    for row, name, rank in zip(rows, ranks["solver"], ranks["rank"], strict=True):
        axes.plot(rank, row, zorder=3, **style.point(styles, name))
    axes.set_yticks(rows, [label(name) for name in ranks["solver"]])
    axes.set_xticks(range(1, len(ranks) + 1, math.ceil(len(ranks) / 16)))
    axes.set(xlabel="Rank", xlim=(0.5, len(ranks) + 0.5), ylim=(len(ranks) - 0.4, -0.6))
    axes.grid(axis="x")
    names = [f"95% interval over {kind}" for kind in kinds]
    axes.legend(handles, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0.4, handlelength=1.6)


def rank_by_limit(figure: Figure, *, ranks: pd.DataFrame, styles: Styles) -> None:
    """`ranks` has a row per solver, in the order of the last column, and a column per limit."""
    (axes,) = style.panels(figure, 4.0, max(0.9, 0.19 * len(ranks)))
    steps = np.arange(ranks.shape[1])
    for row, (name, own) in enumerate(ranks.iterrows(), 1):
        axes.plot(steps, own.to_numpy(float), **style.look(styles, str(name)))
        axes.annotate(label(str(name)), (steps[-1], row), (9, 0), textcoords="offset points", va="center", size=7.5)
    axes.set_xticks(steps, [f"{limit:,g}" for limit in ranks.columns])
    axes.set_yticks(range(1, len(ranks) + 1, math.ceil(len(ranks) / 16)))
    axes.set(xlabel="Time limit (s)", ylabel="Rank", ylim=(len(ranks) + 0.5, 0.5), xlim=(-0.3, steps[-1] + 0.15))


def heat_map(figure: Figure, *, correlations: pd.DataFrame) -> None:
    values = correlations.to_numpy()[1:, :-1]
    count = len(values)
    side = min(max(1.3, 0.3 * count), max(3.8, 0.135 * count))
    (axes,) = style.panels(figure, side, side)
    cells = np.ma.masked_where(np.triu(np.ones_like(values), 1).astype(bool) | np.isnan(values), values)
    low = min(math.floor(cells.filled(1).min() * 5) / 5, 0.6)
    mesh = axes.pcolormesh(cells, cmap="YlGnBu", vmin=low, vmax=1, edgecolors="white", linewidth=0.4)
    if count <= 14:
        for row, col in np.argwhere(~np.ma.getmaskarray(cells)):
            colour = "white" if cells[row, col] > low + 0.55 * (1 - low) else "black"
            axes.text(col + 0.5, row + 0.5, f"{cells[row, col]:z.2f}", ha="center", va="center", size=6, color=colour)
    names = [label(name) for name in correlations.columns]
    axes.set_xticks(np.arange(count) + 0.5, names[:-1], rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(count) + 0.5, names[1:])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    scale = figure.add_axes((1 + 0.15 / side, 1 - min(1, 1.6 / side), 0.1 / side, min(1, 1.6 / side)))
    steps = np.linspace(low, 1, 21)
    figure.colorbar(mesh, scale, boundaries=steps, ticks=steps[::10], format="{x:z.1f}", label="Spearman's ρ")


def contributions(figure: Figure, *, shares: pd.DataFrame, portfolios: pd.DataFrame) -> None:
    left, right = style.panels(figure, 2.0, style.rows_height(len(shares), 1.5), 2, 0.7)
    rows = np.arange(len(shares))
    bars = [
        left.barh(rows, shares["shapley_solved"], 0.7, color="#9db8cf"),
        left.barh(rows, shares["marginal_solved"], 0.7, color=INK),
    ]
    left.set_yticks(rows, [label(name) for name in shares["solver"]])
    left.set(xlabel="Formulas", ylim=(len(shares) - 0.4, -0.6))
    style.whole_ticks(left, "x")
    left.legend(
        bars, ["Shapley value", "Marginal"], loc="lower left", bbox_to_anchor=(0, 1.02), ncols=2, handlelength=1
    )
    best = portfolios["solved"].iloc[-1]
    right.axhline(best, color=INK, linestyle=(0, (1, 1.2)))
    right.annotate(f"VBS ({number(best)})", (0.6, best), (2, 3), textcoords="offset points", size=7)
    right.plot(portfolios["k"], portfolios["solved"], "o-", color=INK, markersize=3)
    right.set(xlabel="Solvers in the best portfolio", ylabel="Formulas solved", xlim=(0.5, len(portfolios) + 0.5))
    right.set_ylim(0, best * 1.1)
    style.whole_ticks(right, "both")
    right.grid(axis="y")


def spiders(figure: Figure, *, webs: pd.DataFrame, styles: Styles, across: int) -> None:
    """One web per `panel`, with an axis per solver that ends in the solver's marker."""
    groups = list(webs.groupby("panel", sort=False))
    across = min(across, len(groups))
    down, size = math.ceil(len(groups) / across), 1.4 if across > 2 else 1.9
    (axes,) = style.panels(figure, size * across, size * 1.18 * down)
    grid: list[complex] = []
    tips: dict[str, list[complex]] = {}
    ring = np.exp(2j * np.pi * np.linspace(0, 1, 49))
    for place, (_, web) in enumerate(groups):
        centre = complex(place % across * 2.7, -(place // across) * 2.7 * 1.18)
        rays = 1j * np.exp(-2j * np.pi * np.arange(len(web)) / len(web))
        for line in (ring, ring / 2, *([0, ray] for ray in rays)):
            grid += [*(centre + np.array(line)), complex(np.nan, np.nan)]
        for name, ray in zip(web["solver"], rays, strict=True):
            tips.setdefault(name, []).append(centre + 1.13 * ray)
        solved, par2 = (centre + rays * web[name].to_numpy() for name in ("solved_scaled", "par2_scaled"))
        shapes = axes.fill(solved.real, solved.imag, facecolor="#0072B244", edgecolor=COLOURS[0], zorder=2)
        shapes += axes.fill(par2.real, par2.imag, fill=False, edgecolor=COLOURS[1], linestyle=(0, (3, 1.2)), zorder=3)
        title = textwrap.fill(web["title"].iloc[0].replace("/", "/ "), round(size * 16)).replace("/ ", "/")
        axes.text(centre.real, centre.imag + 1.3, title, ha="center", size=7, linespacing=1)
    axes.plot(np.real(grid), np.imag(grid), color=PALE, linewidth=0.5, zorder=1)
    handles = [axes.plot(np.real(at), np.imag(at), **style.point(styles, name))[0] for name, at in tips.items()]
    axes.set(xlim=(-1.35, across * 2.7 - 1.35), ylim=(1.75 - down * 2.7 * 1.18, 1.75))
    axes.set_axis_off()
    names = ["solved", "PAR-2", *map(label, tips)]
    columns = max(2, int(size * across / (0.5 + 0.058 * max(map(len, names)))))
    axes.legend(
        [*shapes, *handles], names, loc="upper center", bbox_to_anchor=(0.5, -0.01), ncols=columns, handlelength=1.6
    )
