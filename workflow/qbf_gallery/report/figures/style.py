"""The look of solvers and of axes, the same in every figure."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from qbf_gallery.analysis.scores import VBS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Styles = Mapping[str, int]

# From the Okabe-Ito and Tol palettes, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#332288", "#E69F00", "#56B4E9", "#882255")
# Filled and hollow, these give 30 solvers a shape each, so that grey print needs no colour.
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p", "d", (4, 1, 0), (6, 1, 0), (3, 1, 0))
DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)))
INK, GREY, PALE = "#1a1a1a", "#777777", "#dddddd"
LONGEST_LABEL = 34


class Layout(NamedTuple):
    """The size of a figure's axes in inches, and where its legend goes: beside, below, inside or none."""

    width: float
    height: float
    legend: str = "beside"
    whole_names: bool = False  # An author's own labels are never shortened.

    def label(self, name: str, longest: int = LONGEST_LABEL) -> str:
        return label(name, max(longest, len(name)) if self.whole_names else longest)


NARROW = Layout(2.5, 2.5, "below")  # fits a phone


def assign(tracks: Iterable[Iterable[str]]) -> dict[str, int]:
    """A style for each solver, whatever its results, in a colour that few of those it meets in a track have."""
    fields = [sorted(solvers) for solvers in tracks]
    styles: dict[str, int] = {}
    for name in dict.fromkeys(name for field in fields for name in field):
        met = {styles[other] for field in fields if name in field for other in field if other in styles}
        worn = Counter(number % len(COLOURS) for number in met)
        free = set(range(max(styles.values(), default=0) + 1 + len(COLOURS))) - set(styles.values())
        styles[name] = min((worn[number % len(COLOURS)], number) for number in free)[1]
    return styles


def look(styles: Styles, name: str) -> dict[str, Any]:
    """Keywords for `plot`."""
    if name == VBS and name not in styles:
        return {"color": INK, "linestyle": (0, (1, 1.2)), "linewidth": 1.5}
    number = styles[name]
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    return {
        "color": colour,
        "linestyle": DASHES[number // len(COLOURS) % len(DASHES)],
        "marker": marker,
        "markersize": 6.5 if marker == "*" or isinstance(marker, tuple) else 4.5,
        "markerfacecolor": "white" if number // len(MARKERS) % 2 else colour,
    }


def point(styles: Styles, name: str) -> dict[str, Any]:
    return look(styles, name) | {"linestyle": "none"}


def label(name: str, longest: int = LONGEST_LABEL) -> str:
    """A name that fits a figure and that XML can hold."""
    text = "".join(char if char.isprintable() else " " for char in name)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-(longest // 2 - 1) :]}"


def panels(figure: Figure, width: float, height: float, count: int = 1, gap: float = 0.6) -> list[Axes]:
    """Axes of this size in inches, side by side. Labels lie outside the figure, and are taken in when it is saved."""
    whole = count * width + (count - 1) * gap
    figure.set_size_inches(whole, height)
    return [figure.add_axes((i * (width + gap) / whole, 0, width / whole, 1)) for i in range(count)]


def log_axis(axis: Axis, low: float, high: float) -> None:
    """A logarithmic axis with plain numbers."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    digits = (1,) if high / low > 200 else (1, 2, 5)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [tick for power in powers for digit in digits if low <= (tick := digit * 10.0**power) <= high]
    axis.set_ticks(ticks, [f"{tick:,g}" for tick in ticks])
    axis.set_ticks([], minor=True)
    axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})  # type: ignore[attr-defined]


def shortest(limit: float) -> float:
    """Where an axis of times ends below; shorter ones are drawn there."""
    return max(0.001, limit / 1e5)


def whole_ticks(axes: Axes, axis: Any) -> None:
    axes.locator_params(axis=axis, integer=True, nbins=6, steps=[1, 2, 5, 10], min_n_ticks=1)


def legend(axes: Axes, handles: Sequence[Any], names: Sequence[str], place: str) -> None:
    if place == "beside":
        legend_beside(axes, handles, names)
    elif place == "below":
        legend_below(axes, handles, names)
    elif place == "inside":
        axes.legend(handles, names, loc="best", borderaxespad=0.6)


def legend_beside(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    left = 1 + 0.12 / (axes.bbox.width / axes.figure.dpi)
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(left, 1), ncols=math.ceil(len(names) / 36))


def legend_below(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    width, height = axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi
    columns = max(1, int((width + 0.4) / (0.5 + 0.058 * max(map(len, names)))))
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(-0.4 / width, -0.48 / height), ncols=columns)


def rows_height(rows: int, least: float) -> float:
    """Room for one line of text per row."""
    return max(least, 0.145 * rows)
