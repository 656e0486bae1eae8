"""What the public may see. A match's formula and answers stay hidden until it is finished."""

from sqlite3 import Connection, Cursor, Row

PAGE = 50


def standings(db: Connection) -> list[Row]:
    """The current version of each solver that is not retired. Those on probation, then discredited ones, come last."""
    return db.execute(
        """SELECT id, name, rating, matches, wins, wrong, discredited, on_probation, solvers.version
           FROM solvers JOIN versions ON solver = id AND versions.version = solvers.version WHERE retired_by IS NULL
           ORDER BY discredited, on_probation, matches = 0, rating DESC, folded_name"""
    ).fetchall()


def matches(db: Connection, before: int | None = None, limit: int = PAGE) -> list[Row]:
    """Matches that are over, the latest first."""
    return db.execute(
        """SELECT matches.id, state, started, matches.name, negated, matches.answer,
                  (SELECT count(*) FROM entries WHERE match = matches.id) AS entrants,
                  solvers.name AS winner, versions.wrong > 0 AS winner_was_wrong
           FROM matches LEFT JOIN entries ON match = matches.id AND place = 1 AND outcome = 'correct'
                        LEFT JOIN versions USING (solver, version) LEFT JOIN solvers ON entries.solver = solvers.id
           WHERE state != 'running' AND (?1 IS NULL OR matches.id < ?1) ORDER BY matches.id DESC LIMIT ?2""",
        (before, limit),
    ).fetchall()


def match(db: Connection, number: int) -> Row | None:
    return db.execute("SELECT * FROM matches WHERE id = ? AND state != 'running'", (number,)).fetchone()


def certificate(db: Connection, match: Row) -> Row | None:
    """The match's own certificate or, failing that, one of another match on the same formula."""
    return db.execute(
        """SELECT match, form, suffix FROM certificates JOIN matches ON match = id WHERE formula = ?
           ORDER BY match != ?, match DESC""",
        (match["formula"], match["id"]),
    ).fetchone()


def entries_of_match(db: Connection, number: int) -> list[Row]:
    return db.execute(
        """SELECT entries.*, name, wrong > 0 AS was_wrong
           FROM entries JOIN versions USING (solver, version) JOIN solvers ON solver = id WHERE match = ?
           ORDER BY place, seconds IS NULL, seconds, folded_name""",
        (number,),
    ).fetchall()


def solver(db: Connection, number: int) -> Row | None:
    return db.execute(
        """SELECT solvers.name, description, source, formats, retired_by, accounts.name AS owner
           FROM solvers LEFT JOIN accounts ON account = accounts.id WHERE solvers.id = ?""",
        (number,),
    ).fetchone()


def versions(db: Connection, solver: int) -> list[Row]:
    """The current one comes first."""
    return db.execute(
        "SELECT * FROM versions WHERE solver = ? ORDER BY version DESC LIMIT ?", (solver, PAGE)
    ).fetchall()


def entries_of_solver(db: Connection, number: int, before: int | None = None) -> list[Row]:
    return db.execute(
        """SELECT entries.*, state, name, negated, wrong > 0 AS was_wrong
           FROM entries JOIN versions USING (solver, version) JOIN matches ON match = id
           WHERE solver = ?1 AND state != 'running' AND (?2 IS NULL OR match < ?2) ORDER BY match DESC LIMIT ?3""",
        (number, before, PAGE),
    ).fetchall()


def runs(db: Connection) -> Cursor:
    """The rated matches as a table of runs. Each match is a formula of its own, since it was scrambled anew.

    Each later version of a solver is a solver of its own, so that an earlier one's wrong answer does not disqualify it.
    A run with a bad model has no answer, since a wrong "sat" would be taken to show that the formula is false.
    """
    return db.execute(
        """SELECT matches.name || ' (match ' || match || ')' AS formula,
                  solvers.name || iif(entries.version > 1, ' (version ' || entries.version || ')', '') AS solver,
                  iif(outcome = 'none', 'timeout', 'solved') AS status,
                  iif(outcome = 'none' OR model = 'invalid', '', entries.answer) AS answer,
                  CASE WHEN outcome = 'none' THEN '' WHEN outcome = 'wrong' THEN 'wrong'
                       WHEN evidence = 'no model' THEN 'unchecked' ELSE 'confirmed' END AS verdict,
                  iif(outcome = 'none', matches.seconds, entries.seconds) AS wall_s, matches.seconds AS time_limit
           FROM entries JOIN matches ON match = matches.id JOIN solvers ON solver = solvers.id
           WHERE outcome IS NOT NULL ORDER BY match, place"""
    )
