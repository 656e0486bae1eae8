"""What the public may see. A match's formula and answers stay hidden until it is finished."""

from sqlite3 import Connection, Cursor, Row

PAGE = 50


def standings(db: Connection) -> list[Row]:
    return db.execute(
        "SELECT id, name, rating, matches, wins, wrong FROM solvers ORDER BY matches = 0, rating DESC, folded_name"
    ).fetchall()


def matches(db: Connection, before: int | None = None, limit: int = PAGE) -> list[Row]:
    """Matches that are over, the latest first."""
    return db.execute(
        """SELECT id, state, started, name, answer,
                  (SELECT count(*) FROM entries WHERE match = matches.id) AS entrants,
                  (SELECT name FROM entries JOIN solvers ON solver = solvers.id
                   WHERE match = matches.id AND place = 1 AND outcome = 'correct') AS winner
           FROM matches WHERE state != 'running' AND (?1 IS NULL OR id < ?1) ORDER BY id DESC LIMIT ?2""",
        (before, limit),
    ).fetchall()


def match(db: Connection, number: int) -> Row | None:
    return db.execute("SELECT * FROM matches WHERE id = ? AND state != 'running'", (number,)).fetchone()


def entries_of_match(db: Connection, number: int) -> list[Row]:
    return db.execute(
        """SELECT entries.*, name FROM entries JOIN solvers ON solver = id WHERE match = ?
           ORDER BY place, seconds IS NULL, seconds, folded_name""",
        (number,),
    ).fetchall()


def solver(db: Connection, number: int) -> Row | None:
    return db.execute(
        """SELECT solvers.name, description, source, rating, matches, wins, wrong, accounts.name AS owner
           FROM solvers LEFT JOIN accounts ON account = accounts.id WHERE solvers.id = ?""",
        (number,),
    ).fetchone()


def entries_of_solver(db: Connection, number: int, before: int | None = None) -> list[Row]:
    return db.execute(
        """SELECT entries.*, state, name FROM entries JOIN matches ON match = id
           WHERE solver = ?1 AND state != 'running' AND (?2 IS NULL OR match < ?2) ORDER BY match DESC LIMIT ?3""",
        (number, before, PAGE),
    ).fetchall()


def runs(db: Connection) -> Cursor:
    """The rated matches as a table of runs. Each match is a formula of its own, since it was scrambled anew."""
    return db.execute(
        """SELECT matches.name || ' (match ' || match || ')' AS formula, solvers.name AS solver,
                  iif(outcome = 'none', 'timeout', 'solved') AS status,
                  iif(outcome = 'none', '', entries.answer) AS answer,
                  CASE WHEN outcome = 'none' THEN '' WHEN outcome = 'wrong' THEN 'wrong'
                       WHEN evidence = 'no model' THEN 'unchecked' ELSE 'confirmed' END AS verdict,
                  iif(outcome = 'none', matches.seconds, entries.seconds) AS wall_s, matches.seconds AS time_limit
           FROM entries JOIN matches ON match = matches.id JOIN solvers ON solver = solvers.id
           WHERE outcome IS NOT NULL ORDER BY match, place"""
    )
