"""Figures as SVG and PDF, byte for byte the same for the same inputs."""

import functools
import hashlib
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure
import matplotlib.style
import pandas as pd
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.transforms import Bbox

from qbf_gallery import files
from qbf_gallery.report import tabular
from qbf_gallery.report.figures import style
from qbf_gallery.report.model import Figure

_SETTINGS: dict[str, Any] = {
    "figure.dpi": 72,
    "font.size": 8,
    "text.parse_math": False,  # names are text
    "text.color": style.INK,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markeredgewidth": 0.7,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.labelspacing": 0.35,
    "legend.handlelength": 2.6,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "svg.fonttype": "none",
    "svg.hashsalt": "qbf-gallery",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


@functools.cache
def _drawing_code() -> list[str]:
    return [matplotlib.__version__, *map(files.file_hash, sorted(Path(__file__).parent.glob("*.py")))]


def fingerprint(figure: Figure) -> str:
    """Changes whenever the picture could. The SVG holds it, so that an unchanged figure is not drawn again."""
    inputs = {
        name: _digest(value) if isinstance(value, pd.DataFrame) else repr(value)
        for name, value in figure.draw.keywords.items()
    }
    return files.fingerprint(_drawing_code(), figure.draw.func.__name__, inputs)


def _digest(frame: pd.DataFrame) -> list[str]:
    rows = pd.util.hash_pandas_object(tabular.plain(frame))
    return [repr(list(frame.columns)), hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()]


def bounds(canvas: matplotlib.figure.Figure) -> Bbox:
    """What is saved of a figure, in inches: all that is drawn, and a small margin."""
    return canvas.get_tightbbox(RendererSVG(1, 1, io.StringIO())).padded(0.05)


def render(figure: Figure, key: str, formats: Sequence[str]) -> dict[str, bytes]:
    metadata: dict[str, dict[str, Any]] = {"svg": {"Date": None, "Identifier": key}, "pdf": {"CreationDate": None}}
    drawn = {ending: io.BytesIO() for ending in formats}
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = matplotlib.figure.Figure()
        figure.draw(canvas)
        # Measured once for both formats; bbox_inches="tight" would draw each of them twice.
        box = bounds(canvas)
        for ending, file in drawn.items():
            canvas.savefig(file, format=ending, bbox_inches=box, metadata=metadata[ending])
    return {ending: file.getvalue() for ending, file in drawn.items()}
