"""Known answers. Those that come with the pool are read at each start, and the host's corrections outrank them."""

from collections.abc import Mapping
from pathlib import Path
from sqlite3 import Connection, Row

from qbf_gallery.errors import InputError
from qbf_gallery.league import ratings
from qbf_gallery.sets.answers import match_answers, read_answers


def add_pool(
    db: Connection, formulas: Mapping[str, str], answers: Mapping[str, str], table: Path | None = None
) -> list[str]:
    """Note the hash that each name stands for, and the answers of the pool and its table.

    Returns a warning for each answer that is not used. They do not keep the server from starting as it did before.
    """
    db.executemany("INSERT OR IGNORE INTO formulas (sha256) VALUES (?)", [(formula,) for formula in formulas.values()])
    db.executemany("INSERT OR REPLACE INTO names VALUES (?, ?)", formulas.items())
    listed = _by_formula(db, answers, "the pool")
    if table:
        listed |= _read(db, table)
    warnings = []
    for formula, (name, answer) in listed.items():
        stored = _stored(db, formula)
        # Format 1 did not record where an answer came from, so one that differs may well be a correction.
        corrected = stored["known_from"] == "correction" or (
            stored["known_from"] is None and stored["known"] not in (None, answer)
        )
        if not corrected:
            _set_known(db, formula, answer, "pool")
        if stored["proved"] not in (None, answer):
            warnings.append(f"{name} is listed as {answer}, but a {stored['proof']} proves it {stored['proved']}")
        elif corrected and stored["known"] != answer:
            change = f"corrected to {stored['known']}" if stored["known"] else "withdrawn"
            warnings.append(f"{name} is listed as {answer}, but that was {change}; `league evidence` can change it")
    ratings.update(db)
    return warnings


def correct(db: Connection, table: Path) -> int:
    """Take lasting answers from a table, and return how many formulas it names."""
    listed = _read(db, table)
    for formula, (name, answer) in listed.items():
        stored = _stored(db, formula)
        if stored["proved"] not in (None, answer):
            raise InputError(
                f"{table}: {name} is {answer} here, but a {stored['proof']} proves it {stored['proved']}; "
                "no answer was changed"
            )
        _set_known(db, formula, answer, "correction")
    ratings.update(db)
    return len(listed)


def withdraw(db: Connection, name: str) -> str | None:
    """Forget a formula's known answer for good, and return the answer that is proved, if any."""
    formulas = _names(db)
    found = list(match_answers({name: "withdrawn"}, list(formulas)))
    if len(found) != 1:
        raise InputError(f"{name}: names none of the league's formulas, or several; write it as a match's page does")
    formula = formulas[found[0]]
    _set_known(db, formula, None, "correction")
    ratings.update(db)
    return _stored(db, formula)["proved"]


def _read(db: Connection, table: Path) -> dict[str, tuple[str, str]]:
    answers = match_answers(read_answers(table), list(_names(db)))
    if not answers:
        raise InputError(
            f"{table}: has an answer for none of the league's formulas; "
            "to take an answer back, use `league evidence --withdraw FORMULA`"
        )
    return _by_formula(db, answers, str(table))


def _by_formula(db: Connection, answers: Mapping[str, str], source: str) -> dict[str, tuple[str, str]]:
    """A name and the answer for each hash."""
    formulas = _names(db)
    listed: dict[str, tuple[str, str]] = {}
    for name, answer in answers.items():
        twin, twins_answer = listed.setdefault(formulas[name], (name, answer))
        if twins_answer != answer:
            raise InputError(f"{source}: {twin} and {name} are the same formula, but have different answers")
    return listed


def _names(db: Connection) -> dict[str, str]:
    return {row["name"]: row["formula"] for row in db.execute("SELECT * FROM names")}


def _stored(db: Connection, formula: str) -> Row:
    return db.execute("SELECT * FROM formulas WHERE sha256 = ?", (formula,)).fetchone()


def _set_known(db: Connection, formula: str, answer: str | None, origin: str) -> None:
    db.execute("UPDATE formulas SET known = ?, known_from = ? WHERE sha256 = ?", (answer, origin, formula))
