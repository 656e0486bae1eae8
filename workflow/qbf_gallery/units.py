"""Durations and sizes, as people type them."""

import re

_SECONDS = {
    "": 1,
    "ms": 0.001,
    "s": 1,
    "sec": 1,
    "second": 1,
    "m": 60,
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hour": 3600,
}
_MEBIBYTES = {"k": 1 / 1024, "m": 1, "g": 1024, "t": 1024**2}
_QUANTITY = re.compile(r"(\d+(?:[.,]\d+)?|\.\d+)\s*([a-z]*)")


def _quantity(text: object) -> tuple[float, str]:
    match = _QUANTITY.fullmatch(str(text).strip().lower())
    if match and re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise ValueError(f"'{text}' is ambiguous; write it without the comma, or with a decimal point")
    return (float(match[1].replace(",", ".")), match[2]) if match else (0, "")


def seconds(text: object, most_days: int = 30) -> float:
    """`900`, `0.5`, `15 min` or `2h`."""
    number, unit = _quantity(text)
    value = number * _SECONDS.get(unit, _SECONDS.get(unit.removesuffix("s"), 0))
    if not 0 < value <= most_days * 86400:
        raise ValueError(f"'{text}' is not a time above 0 and up to {most_days:,} days, such as 900, 0.5 or 15min")
    return value


def mebibytes(text: object) -> int:
    """`8G`, `8 GB` or `512MiB`; all units are powers of 1024."""
    number, unit = _quantity(text)
    value = round(number * _MEBIBYTES.get(unit.removesuffix("b").removesuffix("i"), 0))
    if not 1 <= value <= 1024**3:
        raise ValueError(f"'{text}' is not a size of 1M or more with a unit, such as 8G or 512M")
    return value


def duration(total: float) -> str:
    if total < 90:
        return f"{total:.0f} s"
    return f"{total / 60:.0f} min" if total < 5400 else f"{total / 3600:,.1f} h"


def sizes(text: str) -> list[int]:
    """`7`, `5..75`, `10..100 by 10`, or several of these with commas between."""
    found: dict[int, None] = {}
    for part in re.split(r"[,;]", text):
        match = re.fullmatch(r"\s*(\d{1,9})(?:\s*\.\.\s*(\d{1,9})(?:\s*by\s*([1-9]\d{0,8}))?)?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1)) if match else ()
        if not 0 < len(span) <= 100_000:
            raise ValueError(f"'{text}' is not a size, or up to 100,000 sizes such as 5..75, 10..90 by 20 or 10,20,40")
        found |= dict.fromkeys(span)
    return list(found)
