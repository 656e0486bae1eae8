"""The words for how a run ended, and for what its answer is worth. Tables and the store hold them as plain text."""

from enum import StrEnum


class Status(StrEnum):
    SOLVED = "solved"
    TIMEOUT = "timeout"
    MEMOUT = "memout"
    ERROR = "error"
    UNKNOWN = "unknown"
    """The tool ended cleanly, but without an answer."""
    SKIPPED = "skipped"
    """The track's rules say that this run is not made."""
    SIMPLIFIED = "simplified"
    """A preprocessor wrote a formula."""
    CONVERTED = "converted"
    """Our own code wrote the formula in another form."""


FAILURES = (Status.TIMEOUT, Status.MEMOUT, Status.ERROR)


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    UNCHECKED = "unchecked"
    DISPUTED = "disputed"
    WRONG = "wrong"


class Stage(StrEnum):
    """The rules of the workflow that bring a set or track up to date."""

    FILTER = "filter_formulas"
    SCRAMBLE = "scramble_formulas"
    PROBE = "probe_formulas"
    PREPROCESS = "preprocess_formulas"
    SOLVE = "solve_formulas"
    CERTIFY = "certify_answers"
    SETTLE = "settle_disputes"


PODIUM = 3
"""How many places a podium has."""


class Reliance(StrEnum):
    """What an answer or a place rests on, where nothing has checked that."""

    LONE = "lone answers"
    """Only one solver, with its variants, gives the answer."""
    RULING = "a ruling"
    LABEL = "a label"
    PREPROCESSING = "preprocessing"


class RankBy(StrEnum):
    SOLVED = "solved"
    PAR2 = "par2"
    CPU = "cpu"
    CERTIFIED = "certified"


NO_MOVE_IS_DUE = "no move is due, as the winner does not move first"
"""The reason why a partial certificate is neither certified nor a failure."""
