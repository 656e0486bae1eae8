"""What a race or a budget is for, as a track or the command line states it."""

import re
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field

from qbf_gallery import units
from qbf_gallery.models import Model

MOST_BUDGET_DAYS = 365_000
NO_FURTHER_RUNS = 0.001
"""The seconds of a budget that only shows the runs which are there."""


def _percentage(text: object) -> float | None:
    match = re.fullmatch(r"\s*(\d+(?:[.,]\d+)?|\.\d+)\s*%\s*", str(text))
    return float(match[1].replace(",", ".")) if match else None


def is_percentage(text: object) -> bool:
    return _percentage(text) is not None


def is_everything(budget: str) -> bool:
    return _percentage(budget) == 100


def read_confidence(value: Any) -> float:
    """`0.95` or `95%`."""
    percentage = _percentage(value)
    try:
        number = float(value) if percentage is None else percentage / 100
    except (TypeError, ValueError):
        number = 0
    if not 0.5 <= number < 1:
        raise ValueError(f"'{value}' is not a confidence from 50% to below 100%, such as 0.99 or 99%")
    return number


def read_budget(value: Any) -> str:
    """The text of a budget, if it is one."""
    budget_seconds(value, 1)
    return str(value).strip()


def budget_seconds(text: object, worst_case: float) -> float:
    percentage = _percentage(text)
    if percentage is not None and 0 < percentage <= 100:
        return worst_case * percentage / 100
    try:
        return units.seconds(text, MOST_BUDGET_DAYS)
    except ValueError as error:
        if "ambiguous" in str(error):
            raise
        raise ValueError(f"'{text}' is neither a CPU time, such as 40h, nor a percentage up to 100%") from None


BudgetText = Annotated[str, BeforeValidator(read_budget)]


class RaceGoal(Model):
    """Written `3`, or `{places: 3, confidence: 0.99}`."""

    places: Annotated[int, Field(ge=1, le=1000)]
    confidence: Annotated[float, BeforeValidator(read_confidence)] = 0.95

    @pydantic.model_validator(mode="before")
    @classmethod
    def _short_form(cls, value: Any) -> Any:
        if isinstance(value, dict | RaceGoal):
            return value
        if not str(value).isdecimal():
            raise ValueError(f"'{value}' is not a number of places to decide, such as 3")
        return {"places": int(value)}
