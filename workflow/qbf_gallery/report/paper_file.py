"""The file that says which tables and figures an author wants for a paper."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}


def _inches(text: Any) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d*)?)\s*(in|cm|mm|pt)", str(text))
    if not match:
        raise ValueError(f"'{text}' is not a length such as 8.5cm, 3.3in or 240pt")
    inches = float(match[1]) / _PER_INCH[match[2]]
    if not 1 <= inches <= 40:
        raise ValueError("a figure measures between 1in and 40in")
    return inches


def _labelled(names: Any) -> Any:
    """A list of names, or a mapping from names to labels, as the latter."""
    if isinstance(names, str):
        return {names: ""}
    if isinstance(names, list):
        if not all(isinstance(name, str) for name in names):
            raise ValueError("write a list of names, or `name: label` on each line without a dash")
        return dict.fromkeys(names, "")
    return names


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= ends[0] < ends[1] < 1e30:
        raise ValueError("a range is [low, high], from 0 upwards")
    return ends


Length = Annotated[float, BeforeValidator(_inches)]
Labelled = Annotated[dict[str, str], BeforeValidator(_labelled)]
Range = Annotated[tuple[float, float], AfterValidator(_rising)]


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Plot(_Keys):
    width: Length = 4.8  # of the whole figure, with its labels and legend
    height: Length = 3.0
    legend: Literal["beside", "below", "inside", "none"] = "beside"
    x_label: str = ""
    y_label: str = ""


class Cactus(Plot):
    solved: Range | None = None
    time: Range | None = None
    scale: Literal["log", "linear"] = "log"
    time_axis: Literal["y", "x"] = "y"


class Scatter(Plot):
    x: str
    y: str
    by: str = "wall_s"
    range: Range | None = None


class Paper(_Keys):
    solvers: Labelled = Field(default_factory=dict)
    order: Literal["given", "rank"] = "given"
    columns: Labelled = Field(default_factory=dict)
    vbs: bool = True
    latex: bool = False
    cactus: Cactus = Cactus()
    scatter: list[Scatter] = Field(default_factory=list, max_length=50)
