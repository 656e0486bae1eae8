"""The report's figures at the size, and with the axes, that a paper needs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from qbf_gallery.errors import InputError
from qbf_gallery.report.figures import solvers, style
from qbf_gallery.report.figures.style import Layout, Styles
from qbf_gallery.report.paper_file import Cactus, Plot, Scatter

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SMALLEST_AXES = 0.5  # inches
_FITTINGS = 4


def cactus(
    figure: Figure,
    *,
    curves: pd.DataFrame,
    names: dict[str, str],
    styles: Styles,
    limit: float,
    keys: Cactus,
    latex: bool,
) -> None:
    def draw(layout: Layout) -> None:
        solvers.cactus(figure, curves=curves, names=names, styles=styles, limit=limit, layout=layout, keys=keys)

    _fit(figure, draw, keys, latex)


def scatter(
    figure: Figure, *, changes: pd.DataFrame, old: str, new: str, limit: float, keys: Scatter, latex: bool
) -> None:
    if keys.range:  # A point outside the range is drawn at its edge, so that none goes missing.
        changes = changes.assign(**{name: changes[name].clip(*keys.range) for name in changes.columns[1:3]})

    def draw(layout: Layout) -> None:
        solvers.scatter(figure, changes=changes, old=old, new=new, limit=limit, by=keys.by, layout=layout)
        if keys.range:
            style.log_axis(figure.axes[0].xaxis, *keys.range)
            style.log_axis(figure.axes[0].yaxis, *keys.range)

    _fit(figure, draw, keys, latex)


def _fit(figure: Figure, draw: Callable[[Layout], None], keys: Plot, latex: bool) -> None:
    """Draw again until the axes leave just the room that their labels and the legend take."""
    from qbf_gallery.report.figures.saving import bounds

    layout = Layout(keys.width, keys.height, keys.legend, whole_names=True)
    for _ in range(_FITTINGS):
        figure.clear()
        draw(layout)
        _label(figure.axes[0], keys, latex)
        try:
            box = bounds(figure)
        except ValueError as error:
            raise InputError(f"a label has mathematics that a figure cannot show: {str(error).strip()}") from None
        excess = box.width - keys.width, box.height - keys.height
        if max(map(abs, excess)) < 0.005:
            return
        layout = layout._replace(width=layout.width - excess[0], height=layout.height - excess[1])
        if min(layout.width, layout.height) < SMALLEST_AXES:
            break
    if max(excess) > 0.02:
        raise InputError(
            f"the labels and the legend do not fit a figure of {keys.width:.3g}in by {keys.height:.3g}in; "
            "make it larger, shorten the labels, or move the `legend`"
        )


def _label(axes: Axes, keys: Plot, latex: bool) -> None:
    axes.set(xlabel=keys.x_label or axes.get_xlabel(), ylabel=keys.y_label or axes.get_ylabel())
    legend = axes.get_legend()
    for text in (axes.xaxis.label, axes.yaxis.label, *(legend.get_texts() if legend else ())):
        text.set_parse_math(latex)
