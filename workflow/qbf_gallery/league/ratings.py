"""Places and ratings. They follow from the recorded answers and the evidence alone, so they can be derived again."""

import itertools
from sqlite3 import Connection, Row

from openskill.models import PlackettLuce

OPPOSITE = {"sat": "unsat", "unsat": "sat"}

# Once this many versions of a solver have been wrong, its later ones start on probation.
MISTAKES_BEFORE_PROBATION = 2
# Probation ends after this many correct answers on true formulas and as many on false ones, which a guesser gets in at
# most one version of 1,024. A solver that only ever settles one of the two kinds needs many more.
CORRECT_OF_EACH_KIND = 5
CORRECT_OF_ANY_KIND = 200

_ORDER = {"correct": 0, "none": 1, "wrong": 2}
_model = PlackettLuce()


def update(db: Connection, from_scratch: bool = False) -> None:
    """Bring everything that is derived up to date, replaying the ratings from the first match that changed."""
    changed = _judge_matches(db, from_scratch)
    if not changed:
        return
    _count_results(db)
    update_probation(db)
    _replay(db, min(changed + _demote(db)))
    db.execute(
        """UPDATE versions SET rating = coalesce(
               (SELECT rating FROM entries WHERE solver = versions.solver AND version = versions.version
                AND outcome IS NOT NULL ORDER BY match DESC LIMIT 1), 0)"""
    )


def update_probation(db: Connection) -> None:
    """Mark the versions that must first show that they do not guess.

    Otherwise a guesser could declare a new version after each mistake, and lead during every lucky streak. Answers are
    counted by the truth of the pool's formula, since a player can tell a negation by its structure.
    """
    db.execute("UPDATE versions SET on_probation = 0 WHERE on_probation")
    suspects = db.execute(
        """SELECT solver, version FROM (
               SELECT solver, version, discredited,
                      sum(discredited) OVER (PARTITION BY solver ORDER BY version) AS mistakes FROM versions)
           WHERE mistakes >= ? AND NOT discredited""",
        (MISTAKES_BEFORE_PROBATION,),
    ).fetchall()
    for solver, version in suspects:
        correct, on_true = db.execute(
            """SELECT count(*), count(*) FILTER (WHERE matches.answer = iif(negated, 'unsat', 'sat'))
               FROM entries JOIN matches ON match = id
               WHERE solver = ? AND version = ? AND outcome = 'correct' AND rules = 'evidence' """,
            (solver, version),
        ).fetchone()
        if min(on_true, correct - on_true) < CORRECT_OF_EACH_KIND and correct < CORRECT_OF_ANY_KIND:
            db.execute("UPDATE versions SET on_probation = 1 WHERE solver = ? AND version = ?", (solver, version))


def _judge_matches(db: Connection, from_scratch: bool) -> list[int]:
    """Give each finished match its answer and its places, and return the matches whose places have changed."""
    changed = []
    for match in db.execute(
        """SELECT id, rules, answer, evidence, known, proved, proof, kind, negated,
              rules = 'original' AND EXISTS (SELECT 1 FROM entries WHERE match = id AND model = 'valid') AS modelled
           FROM matches JOIN formulas ON formula = sha256 WHERE state = 'finished'"""
    ).fetchall():
        answer, evidence = _truth(match)
        if from_scratch or (answer, evidence) != (match["answer"], match["evidence"]):
            db.execute("UPDATE matches SET answer = ?, evidence = ? WHERE id = ?", (answer, evidence, match["id"]))
        if from_scratch or answer != match["answer"]:
            if answer:
                _place(db, match, answer)
            else:
                _unrate(db, match)
            changed.append(match["id"])
    return changed


def _truth(match: Row) -> tuple[str | None, str | None]:
    """The answer of the formula as it was played, and what that rests on."""
    if match["rules"] == "original":
        return ("sat", "model") if match["modelled"] else ("unsat", "no model")
    if match["proved"]:
        answer, evidence = match["proved"], match["proof"]
    elif match["known"]:
        answer, evidence = match["known"], "known answer"
    else:
        return None, None
    return OPPOSITE[answer] if match["negated"] else answer, evidence


def _outcome(entry: Row, kind: str, truth: str) -> str:
    if entry["answer"] is None:
        return "none"
    if entry["answer"] != truth or entry["model"] == "invalid":
        return "wrong"
    return "none" if kind == "sat" and truth == "sat" and entry["model"] is None else "correct"


def _place(db: Connection, match: Row, truth: str) -> None:
    entries = db.execute("SELECT * FROM entries WHERE match = ?", (match["id"],)).fetchall()
    judged = [(_outcome(entry, match["kind"], truth), entry) for entry in entries]
    judged.sort(key=lambda pair: (_ORDER[pair[0]], pair[1]["seconds"] if pair[0] == "correct" else 0, pair[1]["lot"]))
    db.executemany(
        "UPDATE entries SET outcome = ?, place = ? WHERE match = ? AND solver = ?",
        [(outcome, place, match["id"], entry["solver"]) for place, (outcome, entry) in enumerate(judged, 1)],
    )


def _unrate(db: Connection, match: Row) -> None:
    db.execute(
        """UPDATE entries SET outcome = NULL, place = NULL, demoted = NULL, mu = NULL, sigma = NULL, rating = NULL
           WHERE match = ?""",
        (match["id"],),
    )


def _count_results(db: Connection) -> None:
    db.execute(
        """UPDATE versions SET (matches, wins, wrong, discredited) = (
               SELECT count(outcome), count(*) FILTER (WHERE place = 1 AND outcome = 'correct'),
                      count(*) FILTER (WHERE outcome = 'wrong'),
                      count(*) FILTER (
                          WHERE outcome = 'wrong' AND (SELECT rules FROM matches WHERE id = match) = 'evidence') > 0
               FROM entries WHERE solver = versions.solver AND version = versions.version)"""
    )


def _demote(db: Connection) -> list[int]:
    """Mark all entries of versions that are discredited or on probation, and return the matches where that is news.

    A solver that says "unsat" at once wins most matches on a mostly false pool, and one last place for each wrong
    answer does not outweigh that. So it is rated last in all its matches, and its wins cost the others nothing.
    """
    changed = db.execute(
        """SELECT (discredited OR on_probation) AND rules = 'evidence' AS now, match, solver
           FROM entries JOIN matches ON match = id JOIN versions USING (solver, version)
           WHERE outcome IS NOT NULL AND demoted IS NOT now"""
    ).fetchall()
    db.executemany("UPDATE entries SET demoted = ? WHERE match = ? AND solver = ?", changed)
    return [entry["match"] for entry in changed]


def _replay(db: Connection, first: int) -> None:
    ratings = {
        (row["solver"], row["version"]): _model.rating(row["mu"], row["sigma"])
        for row in db.execute(
            """SELECT solver, version, max(match), mu, sigma FROM entries WHERE match < ? AND outcome IS NOT NULL
               GROUP BY solver, version""",
            (first,),
        )
    }
    entries = db.execute(
        """SELECT match, solver, version FROM entries WHERE match >= ? AND outcome IS NOT NULL
           ORDER BY match, demoted, place""",
        (first,),
    ).fetchall()
    for match, group in itertools.groupby(entries, lambda entry: entry["match"]):
        players = [(entry["solver"], entry["version"]) for entry in group]
        teams = [[ratings.get(player) or _model.rating()] for player in players]
        if len(teams) > 1:
            teams = _model.rate(teams)
        for (solver, version), (rating,) in zip(players, teams, strict=True):
            ratings[solver, version] = rating
            db.execute(
                "UPDATE entries SET mu = ?, sigma = ?, rating = ? WHERE match = ? AND solver = ?",
                (rating.mu, rating.sigma, rating.ordinal(), match, solver),
            )
